// Packaging wraps one platform's mishap program as an archive, a wheel and an npm package.
// `make dist` runs it in the repository's root.
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"maps"
	"os"
	"path/filepath"
	"slices"
)

const summary = "Chaos testing and replay for LLM agents"

// A platform has its names in Go, in a wheel's tags and in npm.
type platform struct {
	name          string
	wheelTags     []string
	npmOS, npmCPU string
}

// The program is linked statically, so one wheel serves glibc and musl. Go needs macOS 12.
var platforms = map[string]platform{
	"linux-amd64":  {"linux-amd64", []string{"manylinux_2_17_x86_64", "musllinux_1_1_x86_64"}, "linux", "x64"},
	"linux-arm64":  {"linux-arm64", []string{"manylinux_2_17_aarch64", "musllinux_1_1_aarch64"}, "linux", "arm64"},
	"darwin-amd64": {"darwin-amd64", []string{"macosx_12_0_x86_64"}, "darwin", "x64"},
	"darwin-arm64": {"darwin-arm64", []string{"macosx_12_0_arm64"}, "darwin", "arm64"},
}

// A release is what goes into each package.
type release struct {
	platform
	version                  version
	program, license, readme []byte
}

func main() {
	log.SetFlags(0)
	log.SetPrefix("packaging: ")
	described := flag.String("version", "", "the version, as git describe gives it")
	target := flag.String("platform", "", "what the program was built for, such as linux-amd64")
	out := flag.String("out", "dist", "the folder for the packages")
	flag.Parse()
	if flag.NArg() != 1 {
		log.Fatal("give the program's path after the flags")
	}
	if err := pack(*described, *target, flag.Arg(0), *out); err != nil {
		log.Fatal(err)
	}
}

func pack(described, target, program, out string) error {
	r := release{platform: platforms[target], version: parseVersion(described)}
	if r.name == "" {
		return fmt.Errorf("the platform %q is not one of %v", target, slices.Sorted(maps.Keys(platforms)))
	}
	var errs [3]error
	r.program, errs[0] = os.ReadFile(program)
	r.license, errs[1] = os.ReadFile("LICENSE")
	r.readme, errs[2] = os.ReadFile("README.md")
	if err := errors.Join(errs[:]...); err != nil {
		return err
	}
	for _, build := range []func() (file, error){r.archive, r.wheel, r.npmPackage} {
		built, err := build()
		if err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(out, built.path), built.content, built.mode); err != nil {
			return err
		}
	}
	return nil
}
