package main

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/mishap-dev/mishap/harness/output"
	"github.com/mishap-dev/mishap/reports"
	"github.com/mishap-dev/mishap/reports/result"
)

func reportCommand() *cobra.Command {
	var o outputFlags
	var baseline string
	cmd := &cobra.Command{
		Use:   "report DIR...",
		Short: "Merge shards, or compare a result with an earlier one",
		Long: `Show saved results as one, and write its reports to ` + defaultOut + `/report.
A missing shard makes the result inconclusive.`,
		Example: "  mishap report mishap-out/shard-*\n  mishap report mishap-out --baseline last-week",
		Args:    takes("at least one folder of results", 1, -1),
		RunE: func(cmd *cobra.Command, dirs []string) error {
			result, err := merged(dirs)
			if err != nil {
				return err
			}
			if baseline != "" {
				earlier, err := merged([]string{baseline})
				if err != nil {
					return err
				}
				result.Compare(earlier)
			}
			out := cmp.Or(o.out, filepath.Join(defaultOut, "report"))
			if slices.ContainsFunc(append(dirs, baseline), func(dir string) bool { return output.SameFile(dir, out) }) {
				return usageError(cmd, "%s holds a result that is being read; choose another folder with --out", out)
			}
			folder, err := output.Open(out)
			if err != nil {
				return trouble(err)
			}
			defer folder.Close()
			if err := folder.Save(result); err != nil {
				return trouble(err)
			}
			return present(cmd, result)
		},
	}
	cmd.Flags().StringVar(&baseline, "baseline", "", "say what is new, fixed and unchanged since the result in `DIR`")
	o.register(cmd)
	return cmd
}

// merged loads the results in folders, or in the shard folders of one that has none itself.
func merged(dirs []string) (*reports.Result, error) {
	var results []*reports.Result
	for _, dir := range dirs {
		folders := []string{dir}
		if _, err := os.Stat(filepath.Join(dir, "result.json")); err != nil {
			if shards, _ := filepath.Glob(filepath.Join(dir, "shard-*")); len(shards) > 0 { // a bad pattern matches nothing
				folders = shards
			}
		}
		for _, folder := range folders {
			summary, err := reports.Load(folder)
			if err != nil {
				return nil, err
			}
			results = append(results, summary)
		}
	}
	return result.Merge(results)
}
