"""The plain and the careful agent of ../python, each under a marked test."""

import runpy

import pytest

# Without "S065", each test is run under every scenario that fits.
pytestmark = pytest.mark.mishap("S065", via="SHOP_URL")


def test_plain(capsys):
    runpy.run_module("agent")
    assert "refunded" in capsys.readouterr().out


def test_careful(capsys):
    runpy.run_module("careful")
    assert "refunded" in capsys.readouterr().out
