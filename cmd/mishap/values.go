package main

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/docker/go-units"

	"github.com/mishap-dev/mishap/reports"
	"github.com/mishap-dev/mishap/scenarios/yamlfile"
)

// A durationFlag reads durations as the files do, so that `--wall 30` works.
type durationFlag time.Duration

func (d *durationFlag) Type() string { return "duration" }

func (d *durationFlag) String() string {
	if *d == 0 {
		return "0"
	}
	return time.Duration(*d).String()
}

func (d *durationFlag) Set(text string) error {
	parsed, err := yamlfile.ParseDuration(text)
	if err == nil && parsed == 0 {
		err = errors.New("it must be more than zero")
	}
	*d = durationFlag(parsed)
	return err
}

// A sizeFlag is a number of bytes, such as 500MB.
type sizeFlag int64

func (s *sizeFlag) Type() string { return "size" }

func (s *sizeFlag) String() string {
	if *s == 0 {
		return "0"
	}
	return units.HumanSize(float64(*s))
}

func (s *sizeFlag) Set(text string) error {
	parse := units.FromHumanSize
	if strings.HasSuffix(strings.ToLower(text), "ib") {
		parse = units.RAMInBytes
	}
	size, err := parse(text)
	if err != nil || size <= 0 {
		return errors.New("write a size that is more than zero, such as 500MB or 2GB")
	}
	*s = sizeFlag(size)
	return nil
}

type shardFlag reports.Shard

func (s *shardFlag) Type() string { return "i/n" }

func (s *shardFlag) String() string {
	if s.Of == 0 {
		return ""
	}
	return fmt.Sprintf("%d/%d", s.Index, s.Of)
}

func (s *shardFlag) Set(text string) error {
	index, of, _ := strings.Cut(text, "/")
	s.Index, _ = strconv.Atoi(index)
	s.Of, _ = strconv.Atoi(of)
	if s.Index < 1 || s.Index > s.Of {
		return errors.New("write it as i/n, with i from 1 to n, such as 2/4")
	}
	return nil
}
