package tasks

import "slices"

// usuallyOnce is how many tool calls must make a write once for each that repeats it, for the repeat to stand out.
const usuallyOnce = 3

// findRepeats marks the writes that one tool call of a trace made again with no failure in sight, where others make
// them once. A lost reply often leaves no span: many drivers trace a statement, but not its commit.
func findRepeats(all []*Task) {
	once, repeated := map[string]int{}, map[string][]*Task{}
	for _, t := range all {
		times := map[write]int{}
		for _, w := range t.writes {
			if w.toolCall != "" && w.key == "" {
				times[w]++
			}
		}
		for w, n := range times {
			if n == 1 {
				once[w.name]++
			} else {
				repeated[w.name] = append(repeated[w.name], t)
			}
		}
	}
	for name, tasks := range repeated {
		if once[name] < usuallyOnce*len(tasks) {
			continue
		}
		for _, t := range slices.Compact(tasks) {
			t.Repeated = append(t.Repeated, name)
			slices.Sort(t.Repeated)
		}
	}
}
