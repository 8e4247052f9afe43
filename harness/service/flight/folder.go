package flight

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/docker/go-units"

	"github.com/mishap-dev/mishap/tape"
)

const (
	// markerName is the file that holds the folder's id, and that its recorder locks.
	markerName = ".mishap-recorder"
	keptName   = "kept"
	// draftName is a working file that the next start removes.
	draftName  = ".tape-0"
	timeInName = "20060102T150405Z"
	idLength   = 6
	// block is what even the smallest file takes.
	block = 4 * units.KiB
)

var validID = regexp.MustCompile(`^[a-z2-7]{6}$`)

// A file is a tape of the recorder's own.
type file struct {
	name string
	size int64
	// serial orders the tapes whatever the clock does.
	serial int
	// inherited means that an earlier recorder began it.
	inherited bool
}

// A folder holds a recorder's files. It deletes only regular files that it named, with its own id in the name.
type folder struct {
	path, id string
	Limits
	freeSpace func() (int64, error)
	marker    *os.File
	tapeName  *regexp.Regexp

	tapes []file // the finished ones, oldest first
	cut   []file // in the working folder, and no longer written
	size  int64  // of both
	// serial is that of the newest tape, and inherited what it was at the start.
	serial, inherited int
	kept              keptTasks
}

func openFolder(o Options) (*folder, error) {
	f := &folder{path: o.Folder, Limits: o.Limits, freeSpace: o.freeSpace, inherited: -1}
	if f.freeSpace == nil {
		f.freeSpace = f.statFree
	}
	if err := f.hold(); err != nil {
		return nil, err
	}
	f.tapeName = regexp.MustCompile(`^\d{8}T\d{6}Z-(\d+)-` + f.id + `\.tape$`)
	return f, nil
}

// hold locks the folder, and makes it again if it has been removed.
func (f *folder) hold() error {
	path := filepath.Join(f.path, markerName)
	if f.marker != nil {
		held, _ := f.marker.Stat() // without it, nothing is the same file
		if info, err := os.Stat(path); err == nil && os.SameFile(info, held) {
			return nil
		}
	}
	if err := os.MkdirAll(f.path, 0o700); err != nil {
		return fmt.Errorf("making the folder %s: %w", f.path, err)
	}
	if entries, err := os.ReadDir(f.path); err == nil && len(entries) == 0 {
		// Tapes hold prompts and customers' data. If this cannot be written, neither can the marker.
		_ = os.WriteFile(filepath.Join(f.path, ".gitignore"), []byte("*\n"), 0o600)
	}
	marker, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|syscall.O_NOFOLLOW, 0o600)
	if err != nil {
		return err
	}
	if err := f.claim(marker); err != nil {
		return errors.Join(err, marker.Close())
	}
	_ = f.close() // that marker is gone
	f.marker = marker
	return nil
}

func (f *folder) claim(marker *os.File) error {
	if err := syscall.Flock(int(marker.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); errors.Is(err, syscall.EWOULDBLOCK) {
		return fmt.Errorf("another mishap proxy records in %s; stop it, or choose another folder", f.path)
	}
	text, err := io.ReadAll(io.LimitReader(marker, block))
	switch id := strings.TrimSpace(string(text)); {
	case err != nil:
		return err
	case id == "":
		f.id = cmp.Or(f.id, strings.ToLower(rand.Text()[:idLength]))
		_, err = marker.WriteString(f.id + "\n")
		return err
	case !validID.MatchString(id) || f.id != "" && id != f.id:
		return fmt.Errorf("%s is not this recorder's; delete it, or choose another folder", marker.Name())
	default:
		f.id = id
		return nil
	}
}

func (f *folder) close() error {
	if f.marker == nil {
		return nil
	}
	_ = os.Remove(f.working("")) // it stays unless it is empty
	return f.marker.Close()
}

// working is where a tape is until it is whole.
func (f *folder) working(name string) string { return filepath.Join(f.path, "open-"+f.id, name) }

func (f *folder) newName(began time.Time) string {
	f.serial++
	return fmt.Sprintf("%s-%06d-%s.tape", began.UTC().Format(timeInName), f.serial, f.id)
}

// listOwn returns the regular files of a folder whose names fit, each with the pattern's first group as its serial.
func listOwn(path string, pattern *regexp.Regexp) (files []file, _ error) {
	entries, err := os.ReadDir(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, entry := range entries {
		parts := pattern.FindStringSubmatch(entry.Name())
		if info, err := entry.Info(); parts != nil && err == nil && info.Mode().IsRegular() {
			serial, _ := strconv.Atoi(parts[1]) // files without one stay in the order of their names
			files = append(files, file{name: entry.Name(), size: inBlocks(info.Size()), serial: serial})
		}
	}
	slices.SortStableFunc(files, bySerial)
	return files, nil
}

func bySerial(a, b file) int { return cmp.Compare(a.serial, b.serial) }

func inBlocks(size int64) int64 { return (size + block - 1) / block * block }

// halfWritten matches the copy that package tape makes before it replaces a file.
var halfWritten = regexp.MustCompile(`^\.tape-(\d+)$`)

// survey finds the folder's tapes, while none is open. It returns those that were cut.
func (f *folder) survey() ([]file, error) {
	if err := f.hold(); err != nil {
		return nil, err
	}
	copies, err := listOwn(f.working(""), halfWritten)
	for _, copied := range copies {
		err = errors.Join(err, os.Remove(f.working(copied.name)))
	}
	tapes, listingTapes := listOwn(f.path, f.tapeName)
	cut, listingCut := listOwn(f.working(""), f.tapeName)
	if err := cmp.Or(err, listingTapes, listingCut, f.surveyKept()); err != nil {
		return nil, err
	}
	f.tapes, f.cut, f.size = tapes, cut, 0
	for _, t := range slices.Concat(tapes, cut) {
		f.size, f.serial = f.size+t.size, max(f.serial, t.serial)
	}
	if f.inherited < 0 {
		f.inherited = f.serial
	}
	for i := range cut {
		cut[i].inherited = cut[i].serial <= f.inherited
	}
	return slices.Clone(cut), nil
}

// probe returns an error unless a tape can be written.
func (f *folder) probe() error {
	name := f.working(draftName)
	if err := tape.WriteFile(name, new(tape.Tape)); err != nil {
		return err
	}
	return os.Remove(name)
}

// file moves a whole tape out of the working folder.
func (f *folder) file(name string) error {
	info, err := os.Stat(f.working(name))
	if err == nil {
		err = os.Rename(f.working(name), filepath.Join(f.path, name))
	}
	if err != nil {
		return err
	}
	f.uncut(name)
	serial, _ := strconv.Atoi(f.tapeName.FindStringSubmatch(name)[1]) // it is digits
	filed := file{name: name, size: inBlocks(info.Size()), serial: serial}
	at, _ := slices.BinarySearchFunc(f.tapes, filed, bySerial)
	f.tapes, f.size = slices.Insert(f.tapes, at, filed), f.size+filed.size
	return nil
}

func (f *folder) discard(cut file) error {
	f.uncut(cut.name)
	return os.Remove(f.working(cut.name))
}

func (f *folder) uncut(name string) {
	if i := slices.IndexFunc(f.cut, func(cut file) bool { return cut.name == name }); i >= 0 {
		f.size -= f.cut[i].size
		f.cut = slices.Delete(f.cut, i, i+1)
	}
}

// remove deletes a tape, unless somebody has removed it or put something else in its place.
func remove(path string) error {
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() || tape.CheckDestination(path) != nil {
		return nil //nolint:nilerr // It is no longer the recorder's.
	}
	return os.Remove(path)
}

func (f *folder) statFree() (int64, error) {
	var stat syscall.Statfs_t
	if err := syscall.Statfs(f.path, &stat); err != nil {
		return 0, fmt.Errorf("measuring the disk of %s: %w", f.path, err)
	}
	return int64(stat.Bavail) * int64(stat.Bsize), nil //nolint:unconvert // The types differ by system.
}

// makeRoom deletes the oldest tapes until the budget has room for the open ones, and the disk has some to spare.
// It deletes none for a disk that would be too full even so.
func (f *folder) makeRoom(open int64) error {
	free, err := f.freeSpace()
	if err != nil {
		return err
	}
	spare, finished := 2*overgrowth*f.TapeSize, f.size
	for _, cut := range f.cut {
		finished -= cut.size
	}
	if free+finished < spare {
		return fmt.Errorf("the disk of %s has %s free, and the recorder leaves it %s", f.path, inWords(free),
			inWords(spare))
	}
	for excess := max(f.size+open-f.Budget, spare-free); excess > 0 && len(f.tapes) > 0; f.tapes = f.tapes[1:] {
		oldest := f.tapes[0]
		if err := remove(filepath.Join(f.path, oldest.name)); err != nil {
			return err
		}
		f.size, excess = f.size-oldest.size, excess-oldest.size
	}
	return nil
}

func (f *folder) report(to *figures, open int64) {
	to.tapes.WithLabelValues("rotated").Set(float64(len(f.tapes)))
	to.tapes.WithLabelValues(keptName).Set(float64(len(f.kept.digests)))
	to.bytes.WithLabelValues("rotated").Set(float64(f.size + open))
	to.bytes.WithLabelValues(keptName).Set(float64(f.kept.size))
}
