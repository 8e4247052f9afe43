package scenarios

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/mishap-dev/mishap/proxy/fault"
	"github.com/mishap-dev/mishap/scenarios/yamlfile"
	"github.com/mishap-dev/mishap/tape/event"
)

func sampleDrill(t testing.TB) (*Drill, string) {
	t.Helper()
	data, err := os.ReadFile("testdata/drill-v1.yaml")
	if err != nil {
		t.Fatal(err)
	}
	d, err := ParseDrill("sample", data)
	if err != nil {
		t.Fatal(err)
	}
	return d, string(data)
}

func TestADrillReadsTheSameHoweverItIsSaved(t *testing.T) {
	want, text := sampleDrill(t)
	onTape, _ := yamlfile.JSON(want)
	messy := "\ufeff" + strings.NewReplacer("\n", "\r\n\r\n", "steady", "Steady", "rate:", "Rate:", "D500",
		"d500").Replace(text)
	for _, saved := range []string{messy, string(onTape)} {
		got, err := ParseDrill("saved", []byte(saved))
		if diff := cmp.Diff(want, got, anySource); err != nil || diff != "" {
			t.Errorf("%v\n%s", err, diff)
		}
	}
}

func TestTasksArriveEvenlyAndByWeight(t *testing.T) {
	d, _ := sampleDrill(t)
	for scale, want := range map[[2]float64]string{
		{1, 0}:   "0s north, 500ms north, 1s south, 1.5s north, 2s west, 4s west, 6s north, 6.5s north",
		{0.5, 4}: "0s north, 250ms north, 500ms south, 750ms north, 1s west, 2s west, 3s north, 3.25s north",
	} {
		scaled, err := d.Scaled(scale[0], scale[1])
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for at, tenant := range scaled.Schedule() {
			got = append(got, fmt.Sprint(at, " ", tenant))
		}
		if strings.Join(got, ", ") != want || scaled.Converge != 2*time.Minute {
			t.Errorf("scaled by %v: %v, converging in %v", scale, got, scaled.Converge)
		}
	}
}

func TestAWrongDrillSaysWhereAndWhy(t *testing.T) {
	_, text := sampleDrill(t)
	for _, c := range [][3]string{
		{"version: 1", "version: 2", "upgrade"},
		{"rate: 2\n", "", "tasks that arrive each second"},
		{"rate: 2\n", "rate: 1e9\n", "f:4:"},
		{"name: steady", "name: stedy", "f:7:"},
		{"name: steady", "name: heal", "no fault can follow heal"},
		{"name: fault", "name: steady", "only a phase named fault"},
		{", for: 2s", "", "how long the phase lasts"},
		{"tenant: west", "tenant: east", "has no tasks"},
		{"outage", "outtage", "f:15:"},
		{"south: 1", "south: 0", "weight"},
		{"converge: 2m", "", "how long the backlog"},
	} {
		if _, err := ParseDrill("f", []byte(strings.Replace(text, c[0], c[1], 1))); err == nil ||
			!strings.Contains(err.Error(), c[2]) {
			t.Errorf("with %q for %q: got %v, want %q", c[1], c[0], err, c[2])
		}
	}
}

func TestDrillsHaveNumbersOfTheirOwn(t *testing.T) {
	_, text := sampleDrill(t)
	dir := t.TempDir()
	save := func(name, id string) string {
		path := filepath.Join(dir, name)
		if err := os.WriteFile(path, []byte(strings.Replace(text, "D500", id, 1)), 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	save("a.yaml", "D500")
	all, err := Drills(dir)
	if err != nil || len(all) < 9 {
		t.Fatalf("%d drills, %v", len(all), err)
	}
	if picked, err := SelectDrills(all, []string{"d3", "500", "D003"}); err != nil || len(picked) != 2 ||
		picked[0].ID != "D003" {
		t.Errorf("picked %v, %v", picked, err)
	}
	for _, id := range []string{"D500", "D001", "D100"} {
		path := save("b.yaml", id)
		if _, err := Drills(dir); err == nil || !strings.Contains(err.Error(), path) {
			t.Errorf("a second %s: %v", id, err)
		}
	}
	if _, err := SelectDrills(all, []string{"D001", save("b.yaml", "D001")}); err == nil {
		t.Error("two drills with one id were picked")
	}
}

func TestFaultsLastTheirPhaseAndFindTheirService(t *testing.T) {
	d, _ := sampleDrill(t)
	subject := &Subject{Baseline: new(Path)}
	call := func(class event.Class, resource string) {
		subject.Baseline.Observe(&event.Event{
			Kind: event.KindRequest, Request: &event.Request{Peer: event.Tool, Class: class, Resource: resource},
		})
	}
	call(event.Read, "catalog")
	if subject.DrillLacks(d) == "" || subject.DrillMisfit(d) == nil {
		t.Error("a drill on writes fits an agent that only reads")
	}
	call(event.Write, "shop")
	call(event.Write, "mail")
	phases, lacks := subject.Place(d), subject.DrillLacks(d)
	if lacks != "" || phases[1][0].Resource != "shop" || phases[1][0].Times != fault.Forever {
		t.Errorf("got %+v, %q", phases, lacks)
	}
}

func FuzzParseDrill(f *testing.F) {
	_, text := sampleDrill(f)
	f.Add(text)
	f.Fuzz(func(t *testing.T, text string) {
		d, err := ParseDrill("f", []byte(text))
		if err != nil {
			return
		}
		for range d.Schedule() {
			return
		}
		t.Error("a valid drill has no task")
	})
}
