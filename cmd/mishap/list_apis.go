package main

import (
	"slices"
	"strconv"

	"github.com/mishap-dev/mishap/tape/apis"
)

func listAPIs() listing {
	l := listing{columns: []string{
		"name", "summary", "key", "hosts", "scope", "mismatch", "in_flight", "after_500", "sources",
	}}
	for _, api := range apis.All() {
		places := append([]string{}, slices.Concat(api.KeyHeaders, api.KeyFields)...)
		if api.AnyKey {
			places = append(places, "any name for a key")
		}
		scope, mismatch, inFlight, after500 := "endpoint", "replayed", "one effect", "success"
		if api.SpansEndpoints {
			scope = "host"
		}
		if api.Mismatch != nil {
			mismatch = strconv.Itoa(api.Mismatch.Status)
		}
		if api.InFlight != nil {
			inFlight = strconv.Itoa(api.InFlight.Status)
		}
		if api.SavesErrors {
			after500 = "500"
		}
		if len(places) == 0 {
			places, scope, mismatch, inFlight, after500 = []string{"ignored"}, "", "", "", ""
		}
		hosts := append([]string{}, api.Hosts...)
		l.add(api.Name, api.Summary, places, hosts, scope, mismatch, inFlight, after500, api.Sources)
	}
	return l
}
