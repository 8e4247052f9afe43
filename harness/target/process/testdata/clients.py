"""Fetches each URL with each client, none of which heeds the environment, and prints the bodies."""

import asyncio
import sys
import urllib.request

import aiohttp
import botocore.awsrequest
import botocore.httpsession
import httpx
import httpx2
import requests


def with_requests(url):
    session = requests.Session()
    session.trust_env = False
    return session.get(url).text


def with_botocore(url):
    return botocore.httpsession.URLLib3Session().send(botocore.awsrequest.AWSRequest("GET", url).prepare()).text


async def with_aiohttp(url):
    async with aiohttp.ClientSession() as session, session.get(url) as response:
        return await response.text()


async def with_async(module, url):
    async with module.AsyncClient(trust_env=False) as client:
        return (await client.get(url)).text


clients = {
    "urllib": lambda url: urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url).read().decode(),
    "requests": with_requests,
    "boto3": with_botocore,
    "aiohttp": lambda url: asyncio.run(with_aiohttp(url)),
    "httpx": lambda url: httpx.get(url, trust_env=False).text,
    "httpx2": lambda url: httpx2.get(url, trust_env=False).text,
    "async httpx": lambda url: asyncio.run(with_async(httpx, url)),
    "async httpx2": lambda url: asyncio.run(with_async(httpx2, url)),
}
for name, fetch in clients.items():
    print(name, *(fetch(url).strip() for url in sys.argv[1:]))
