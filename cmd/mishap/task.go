package main

import (
	"github.com/spf13/cobra"

	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/tasks"
)

// A taskFlag picks one of a tape's tasks.
type taskFlag struct{ text string }

func (f *taskFlag) register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.text, "task", "", "only the task with this id, or with this `TEXT` in it, such as an order number")
}

func (f *taskFlag) given(cmd *cobra.Command) bool { return cmd.Flags().Changed("task") }

// find returns nil if the flag is not given.
func (f *taskFlag) find(cmd *cobra.Command, path string) (task *tasks.Task, err error) {
	if f.given(cmd) {
		task, err = tasks.Find(path, f.text)
	}
	return task, err
}

// read returns the whole tape, or the picked task with all attempts at its work.
func (f *taskFlag) read(cmd *cobra.Command, path string) (*tape.Tape, error) {
	task, err := f.find(cmd, path)
	if err != nil {
		return nil, err
	} else if task == nil {
		return tape.ReadFile(path)
	}
	cuts, err := tasks.Cut(path, task.Chain())
	return cuts[0], err
}
