package flight

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"

	"github.com/mishap-dev/mishap/tape"
)

var (
	errKeptAlready = errors.New("the task has been kept")
	errOverKeep    = errors.New("its tape is not kept, as it is larger than --keep")
)

// keptTasks are the tapes of the tasks that broke an invariant.
type keptTasks struct {
	// name matches one, and has its finding and its digest as groups.
	name      *regexp.Regexp
	byFinding map[string][]file // the oldest first
	digests   map[string]bool
	size      int64
}

func (k *keptTasks) add(kept file) {
	parts := k.name.FindStringSubmatch(kept.name)
	k.byFinding[parts[1]] = append(k.byFinding[parts[1]], kept)
	k.digests[parts[2]], k.size = true, k.size+kept.size
}

// mostCommon returns the finding with the most tapes, and of equals the one with the oldest.
func (k *keptTasks) mostCommon() (finding string) {
	var most []file
	for other, files := range k.byFinding {
		if len(files) > len(most) || len(files) == len(most) && files[0].name < most[0].name {
			finding, most = other, files
		}
	}
	return finding
}

func (f *folder) surveyKept() error {
	name := regexp.MustCompile(`^\d{8}T\d{6}Z-(.+)-([0-9a-f]{12})-` + f.id + `\.tape$`)
	files, err := listOwn(filepath.Join(f.path, keptName), name)
	f.kept = keptTasks{name: name, byFinding: map[string][]file{}, digests: map[string]bool{}}
	for _, kept := range files {
		f.kept.add(kept)
	}
	if err != nil {
		return err
	}
	return f.thinKept(f.Keep)
}

// thinKept deletes from the most common finding, so that a flood of one bug does not push out a rare one.
func (f *folder) thinKept(size int64) error {
	for k := &f.kept; k.size > size; {
		finding := k.mostCommon()
		oldest := k.byFinding[finding][0]
		if err := remove(filepath.Join(f.path, keptName, oldest.name)); err != nil {
			return err
		}
		if k.byFinding[finding] = k.byFinding[finding][1:]; len(k.byFinding[finding]) == 0 {
			delete(k.byFinding, finding)
		}
		delete(k.digests, k.name.FindStringSubmatch(oldest.name)[2])
		k.size -= oldest.size
	}
	return nil
}

// keep writes a broken task's tape, and returns its path.
func (f *folder) keep(t *brokenTask, header tape.Header) (string, error) {
	digest := t.digest()
	if f.kept.digests[digest] {
		return "", errKeptAlready
	}
	name := fmt.Sprintf("%s-%s-%s-%s.tape", t.began.UTC().Format(timeInName), t.finding(), digest, f.id)
	draft, path := f.working(draftName), filepath.Join(f.path, keptName, name)
	if err := tape.WriteFile(draft, &tape.Tape{Header: header, Events: t.events}); err != nil {
		return "", err
	}
	defer os.Remove(draft)
	info, err := os.Stat(draft)
	if err != nil {
		return "", err
	}
	kept := file{name: name, size: inBlocks(info.Size())}
	if kept.size > f.Keep {
		return "", errOverKeep
	}
	if err := errors.Join(f.thinKept(f.Keep-kept.size), os.MkdirAll(filepath.Dir(path), 0o700)); err != nil {
		return "", err
	}
	if err := os.Rename(draft, path); err != nil {
		return "", err
	}
	f.kept.add(kept)
	return path, nil
}
