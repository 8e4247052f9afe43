package process

import (
	"io/fs"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/mishap-dev/mishap/harness/standins"
	"github.com/mishap-dev/mishap/proxy/fault"
	"github.com/mishap-dev/mishap/tape/event"
)

func needSupervisor(t *testing.T) {
	t.Helper()
	if !Watches() {
		t.Skip("only Linux lets mishap answer an agent's system calls")
	}
}

// project makes an agent's folder with a few files.
func project(t *testing.T) string {
	t.Helper()
	dir := realPath(t.TempDir())
	native(t, dir, `mkdir -p data/deep empty; echo one > a.txt; echo two > data/b.txt; echo three > data/deep/c.txt
		ln -s data link; ln -s "$PWD/a.txt" absolute; printf '#!/bin/sh\necho ran\n' > tool; chmod +x tool`)
	return dir
}

// native runs a script outside mishap.
func native(t *testing.T, dir, script string) string {
	t.Helper()
	command := exec.CommandContext(t.Context(), "sh", "-c", script)
	command.Dir = dir
	output, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return strings.TrimSpace(string(output))
}

// snapshot has all that a change to a tree could show in.
func snapshot(t *testing.T, root string) map[string]string {
	t.Helper()
	all := map[string]string{}
	err := filepath.Walk(root, func(path string, info fs.FileInfo, err error) error {
		if err == nil {
			var text []byte
			if info.Mode().IsRegular() {
				text, err = os.ReadFile(path)
			}
			all[path] = info.Mode().String() + " " + info.ModTime().String() + " " + string(text)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return all
}

// fileWork has scripts that change files in each way that programs do, by the program that they need.
var fileWork = map[string]struct{ needs, script string }{
	"append":          {"sh", `echo more >> a.txt; cat a.txt absolute; wc -c < a.txt`},
	"through links":   {"sh", `echo more >> link/b.txt; echo new > absolute; cat data/b.txt a.txt; ln -s data/deep d; echo x > d/../y; cat data/y`},
	"whole names":     {"sh", `echo new > "$PWD/data/n"; (cd /; cat "$OLDPWD/data/n")`},
	"replace":         {"sh", `echo new > t; mv t a.txt; cat a.txt; test -e t; echo $?`},
	"remove":          {"sh", `rm a.txt; cat a.txt; rm a.txt; echo again > a.txt; rmdir data; rmdir empty; rmdir tool; cat tool`},
	"remove a tree":   {"sh", `rm -r data; ls link/; mkdir data; ls -A data`},
	"move a tree":     {"sh", `echo x > data/deep/x; rm data/b.txt; mv data moved; cat moved/deep/*`},
	"copy a tree":     {"sh", `cp -a data copy; tar cf t.tar copy; rm -r copy; tar xf t.tar; cat copy/deep/c.txt`},
	"enter":           {"sh", `mkdir -p w/x; cd w/x; basename "$(pwd -P)"; test "$(env pwd -P)" = "$OLDPWD/w/x"; echo $?; echo y > y; cat ../../a.txt y; ../../tool; cd ../..`},
	"run a new file":  {"sh", `printf '#!/bin/sh\necho new "$1"\n' > n; chmod +x n; ./n one; PATH=$PWD:$PATH n two; cp /bin/echo echo; ./echo three`},
	"modes and times": {"sh", `chmod 600 a.txt; chmod 700 data; touch -d 2001-02-03 data/b.txt; stat -c %a a.txt data; date -r data/b.txt +%F`},
	"hard link":       {"sh", `ln a.txt h; echo more >> h; cat a.txt`},
	"own pipe":        {"sh", `mkfifo p; echo through > p & cat p; wait; rm p`},
	"failures":        {"sh", `mkdir data; echo x > no/such; echo x > data; (set -C; echo x > a.txt); echo x > a.txt/y; mv gone a.txt; cat a.txt`},
	"git":             {"git", `git init -q -b main .; git add -A; git -c user.name=a -c user.email=a@a.test commit -qm first; rm a.txt; git status --short; git checkout -q .; rm -rf .git`},
	"sqlite": {"python3", `for i in 1 2; do python3 -c '
import sqlite3
db = sqlite3.connect("data/s.db"); db.execute("pragma journal_mode=wal"); db.execute("create table if not exists t(n)")
db.execute("insert into t values (1)"); db.commit(); print(db.execute("select count(*) from t").fetchone()); db.close()'; done; rm data/s.db`},
	"python": {"python3", `python3 -c '
import multiprocessing, os, shutil, socket, tempfile
print(sorted((e.name, e.is_dir(), e.is_symlink()) for e in os.scandir(".")))
with tempfile.TemporaryFile(dir=".") as f: f.write(b"x")
with tempfile.NamedTemporaryFile("w", dir="data", delete=False) as f: f.write("new")
os.replace(f.name, "data/b.txt"); print(open("link/b.txt").read()); os.truncate("a.txt", 2)
print(sorted((e.name, e.is_dir()) for e in os.scandir("data"))); shutil.rmtree("data"); multiprocessing.Lock()
server = socket.socket(socket.AF_UNIX); server.bind(f"/tmp/{os.getpid()}.sock"); server.listen()
socket.socket(socket.AF_UNIX).connect(f"/tmp/{os.getpid()}.sock"); os.remove(f"/tmp/{os.getpid()}.sock")'`},
	"node": {"node", `node -e '
fs.mkdirSync("m/n", { recursive: true }); fs.writeFileSync("m/n/x.js", "module.exports = __dirname");
console.log(path.relative(".", require("./m/n/x.js"))); fs.copyFileSync("a.txt", "m/a");
fs.promises.appendFile("a.txt", "async").then(() => fs.rmSync("data", { recursive: true }))'`},
}

func TestFilesBehaveAsUsualAndNothingRealChanges(t *testing.T) {
	needSupervisor(t)
	for name, work := range fileWork {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			need(t, work.needs)
			script := "exec 2>&1; " + work.script + "\nfind . -printf '%y %p\n' | sort; grep -r . . | sort"
			dir := project(t)
			before := snapshot(t, dir)
			got := play(t, Options{Argv: shell(script), Dir: dir}).output(t)
			if diff := cmp.Diff(native(t, project(t), script), got); diff != "" {
				t.Errorf("outside mishap (-) and inside (+):\n%s", diff)
			}
			if diff := cmp.Diff(before, snapshot(t, dir)); diff != "" {
				t.Errorf("real files changed:\n%s", diff)
			}
		})
	}
}

func TestFilesLastThroughRestartsAndAreThoseOfSetupAndCheck(t *testing.T) {
	needSupervisor(t)
	need(t, "curl")
	dir := project(t)
	before := snapshot(t, dir)
	run := play(t, Options{
		Dir:   dir,
		Setup: shell(`echo setup > a.txt`),
		Argv:  shell(`echo start >> a.txt; curl -s "$SHOP_URL"`),
		Check: shell(`cat a.txt; rm -r data`),
	}, fault.Rule{Fault: "kill", On: fault.OnCall})
	equal(t, run.of(event.KindCheck)[0].Check.Output, "setup\nstart\nstart")
	equal(t, cmp.Diff(before, snapshot(t, dir)), "")
}

func TestWhatTheRecordingCreatedStartsAbsent(t *testing.T) {
	needSupervisor(t)
	need(t, "curl")
	dir, home := project(t), t.TempDir()
	shop := newShop(t, httptest.NewServer)
	o := Options{Dir: dir, Env: map[string]string{"HOME": home}, Argv: shell(`ls -d state.json runs ~/memory a.txt 2>&1 | grep -v cannot
		echo done > t; mv t state.json; mkdir runs; echo 1 > runs/1; echo 1 > ~/memory; echo more >> a.txt; curl -s ` + shop.URL)}
	recorded, output := record(t, o)
	equal(t, playAgainst(t, standins.ReplayStrictly(recorded, false), withEvents(o, recorded.Events)).output(t)+"\n", output)
	equal(t, native(t, dir, `cat state.json a.txt`), "done\none\nmore")
}

func withEvents(o Options, events []event.Event) Options {
	o.Events = events
	return o
}

func TestOnlyWritablePathsReallyChange(t *testing.T) {
	dir := project(t)
	play(t, Options{Dir: dir, Writable: []string{"data", "new.txt"}, Argv: shell(
		`echo real >> data/b.txt; echo real > new.txt; echo private >> a.txt; true`)}).output(t)
	equal(t, native(t, dir, `cat data/b.txt new.txt a.txt`), "two\nreal\nreal\none")
}

func TestARealPipeIsNotWrittenAndAnotherProcessGetsNoSignal(t *testing.T) {
	needSupervisor(t)
	dir := project(t)
	equal(t, syscall.Mkfifo(filepath.Join(dir, "pipe"), 0o600), nil)
	equal(t, play(t, Options{Dir: dir, Argv: shell(`echo order > pipe`)}).codes(), "refused-write pipe")

	bystander := exec.CommandContext(t.Context(), "cat")
	input, _ := bystander.StdinPipe() // it has not started
	equal(t, bystander.Start(), nil)
	run := play(t, Options{Argv: append(shell(`kill "$0"`), strconv.Itoa(bystander.Process.Pid))})
	equal(t, run.codes(), "refused-write cat")
	equal(t, input.Close(), nil)
	equal(t, bystander.Wait(), nil)
}
