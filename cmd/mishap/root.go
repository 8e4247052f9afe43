package main

import (
	"encoding/json"
	"fmt"
	"io"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/mishap-dev/mishap/scenarios/yamlfile"
)

// version is set by `make dist`.
var version string

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "mishap",
		Short: "Chaos testing and replay for LLM agents",
		Long: `Record an agent once. mishap replays it offline with every fault and crash at
every step, and says which promise broke, with a tape that reproduces it.

Exit codes: 0 held, 1 violated, 2 wrong usage or bad input, 3 could not be judged.`,
		Example: `  mishap demo
  mishap record --via SHOP_URL -- node agent.mjs
  mishap run`,
		Version:       buildVersion(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetVersionTemplate("mishap {{.Version}}\n")
	root.SetFlagErrorFunc(explainFlag)
	root.PersistentFlags().Bool("json", false, "print one JSON value on stdout")
	cobra.EnableCommandSorting = false

	for _, group := range []struct {
		title    string
		commands []*cobra.Command
	}{
		{"Test an agent", []*cobra.Command{recordCommand(), runCommand(), sweepCommand(), exploreCommand(), drillCommand()}},
		{"Work with tapes", []*cobra.Command{replayCommand(), importCommand(), checkCommand(), distillCommand(),
			showCommand(), diffCommand()}},
		{"More", []*cobra.Command{demoCommand(), explainCommand(), reportCommand(), acceptCommand(), proxyCommand(),
			listCommand()}},
	} {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title + ":"})
		for _, command := range group.commands {
			command.GroupID, command.DisableFlagsInUseLine = group.title, true
			root.AddCommand(command)
		}
	}
	root.SetHelpCommandGroupID("More")
	root.SetCompletionCommandGroupID("More")
	root.AddCommand(configTopic())
	return root
}

func buildVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return info.Main.Version
	}
	return version
}

func explainFlag(cmd *cobra.Command, err error) error {
	var names []string
	cmd.Flags().VisitAll(func(f *pflag.Flag) { names = append(names, "--"+f.Name) })
	var hint string
	if given, unknown := strings.CutPrefix(err.Error(), "unknown flag: "); unknown {
		hint = yamlfile.DidYouMean(given, names)
	}
	return usageError(cmd, "%v%s", err, hint)
}

func usageError(cmd *cobra.Command, format string, args ...any) error {
	return fmt.Errorf("%s\nUsage: %s\nSee `%s --help`", fmt.Sprintf(format, args...), cmd.UseLine(), cmd.CommandPath())
}

// splitArgs separates a verb's own arguments from the agent's command, after --.
func splitArgs(cmd *cobra.Command, args []string) (own, command []string) {
	if dash := cmd.ArgsLenAtDash(); dash >= 0 {
		return args[:dash:dash], args[dash:]
	}
	return args, nil
}

// takes checks the number of a verb's own arguments. A negative most means any number.
func takes(what string, least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if strings.Contains(cmd.Use, "-- CMD") {
			args, _ = splitArgs(cmd, args)
		}
		switch {
		case len(args) < least:
			return usageError(cmd, "%s needs %s", cmd.Name(), what)
		case most >= 0 && len(args) > most:
			return usageError(cmd, "%s takes %s, and did not expect %q", cmd.Name(), what, args[most])
		}
		return nil
	}
}

func wantsJSON(cmd *cobra.Command) bool {
	wanted, _ := cmd.Flags().GetBool("json") // the root defines it
	return wanted
}

func writeJSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return trouble(encoder.Encode(value))
}
