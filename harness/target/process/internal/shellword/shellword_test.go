package shellword

import (
	"os/exec"
	"testing"
)

func TestAValueReachesTheLineAsData(t *testing.T) {
	const value = `a  b'"; $(exit 1) *`
	for arguments, want := range map[string]string{
		`A100`:                       value + "|",
		`--order=A100 A1000 xA100`:   "--order=" + value + "|A1000|xA100|",
		`"refund A100."`:             "refund " + value + ".|",
		`'{"order":"A100"}'`:         `{"order":"` + value + `"}|`,
		`"{\"order\":\"A100\"}"`:     `{"order":"` + value + `"}|`,
		`"it's A100" 'a\' job-A100_`: "it's " + value + `|a\|job-` + value + "_|",
	} {
		line := ToVariable("printf '%s|' "+arguments, "A100", "TASK")
		shell := exec.CommandContext(t.Context(), "sh", "-c", line)
		shell.Env = []string{"TASK=" + value}
		if got, err := shell.Output(); err != nil || string(got) != want {
			t.Errorf("%s printed %q (%v), want %q", line, got, err, want)
		}
	}
}
