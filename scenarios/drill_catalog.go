package scenarios

import (
	"embed"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/mishap-dev/mishap/scenarios/yamlfile"
)

//go:embed drills/*.yaml
var drillFiles embed.FS

// Drills returns those that come with mishap, and then those in the user's
// folder. A missing folder has none, and a file that would go unplayed is an error.
func Drills(dir string) (all []*Drill, err error) {
	entries, _ := drillFiles.ReadDir("drills")
	for _, entry := range entries {
		data, _ := drillFiles.ReadFile("drills/" + entry.Name())
		d, err := ParseDrill(entry.Name(), data)
		if err != nil {
			return nil, err
		}
		d.Source = nil
		all = append(all, d)
	}
	listed, err := listFolder(dir)
	if err != nil {
		return nil, err
	}
	for _, path := range listed.yaml {
		d, err := readDrill(path)
		if err != nil {
			return nil, err
		}
		if n, ok := drillNumber(d.ID); ok && n < firstUserNumber || findDrill(all, d.ID) != nil {
			return nil, fmt.Errorf("%s: %s is taken; give each of your drills a number of its own, from D%d", path, d.ID, firstUserNumber)
		}
		all = append(all, d)
	}
	return all, listed.checkLitter(func(path string) bool {
		d, err := readDrill(path)
		return err == nil && findDrill(all, d.ID) == nil
	})
}

func readDrill(path string) (*Drill, error) {
	data, err := yamlfile.Read(path)
	if err != nil {
		return nil, err
	}
	return ParseDrill(path, data)
}

// drillNumber reads "D003", "d3" or "3".
func drillNumber(id string) (int, bool) {
	n, err := strconv.Atoi(strings.TrimLeft(id, "Dd"))
	return n, err == nil
}

func findDrill(all []*Drill, name string) *Drill {
	wanted, numeric := drillNumber(name)
	for _, d := range all {
		if n, ok := drillNumber(d.ID); strings.EqualFold(d.ID, name) || numeric && ok && n == wanted {
			return d
		}
	}
	return nil
}

// SelectDrills picks drills by id, or reads them where a name is a file. With no names it picks all.
func SelectDrills(all []*Drill, names []string) (picked []*Drill, err error) {
	if len(names) == 0 {
		return all, nil
	}
	for _, name := range names {
		d := findDrill(all, name)
		if d == nil && !isYAML(name) {
			return nil, fmt.Errorf("there is no drill %q; `mishap list drills` shows them, and the agent's command goes after --", name)
		} else if d == nil {
			if d, err = readDrill(name); err != nil {
				return nil, err
			}
		}
		switch other := findDrill(picked, d.ID); {
		case other == nil:
			picked = append(picked, d)
		case isYAML(name) || !slices.Contains(picked, d):
			return nil, fmt.Errorf("%s: another of the drills given is also %s; give one of them a new number", name, d.ID)
		}
	}
	return picked, nil
}
