package main

import "testing"

func TestVersionsAreSpeltAsEachInstallerWants(t *testing.T) {
	for _, want := range []version{
		{"v1.2.3", "1.2.3", "1.2.3"},
		{"v1.2.3-rc.1", "1.2.3rc1", "1.2.3-rc.1"},
		{"v1.2.3-beta2", "1.2.3b2", "1.2.3-beta.2"},
		{"v1.2.3-4-g0b8c75c-dirty", "1.2.3+dev4.g0b8c75c.dirty", "1.2.3-dev4-g0b8c75c-dirty"},
		{"0123456", "0.0.0+dev0123456", "0.0.0-dev0123456"},
	} {
		if got := parseVersion(want.git); got != want {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}
