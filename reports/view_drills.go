package reports

import (
	"fmt"
	"slices"

	"github.com/mishap-dev/mishap/reports/internal/format"
	"github.com/mishap-dev/mishap/reports/result"
)

type viewDrill struct {
	result.Drill
	// Accounts give its verdict, unless it was saved without one.
	Accounts []account `json:"accounts"`
	// Course says what was played and what came of it.
	Course  string               `json:"course"`
	Trouble []stretch            `json:"trouble"`
	Figures []result.Line        `json:"figures"`
	Changes []result.DrillChange `json:"changes"`
}

type stretch struct {
	FromMS int64 `json:"from_ms"`
	ToMS   int64 `json:"to_ms"`
}

func (v *viewer) addDrill(d *result.Drill) {
	shown := viewDrill{
		Drill: *d, Accounts: v.accounts(d.Examples), Course: course(d), Trouble: troubleOf(d), Figures: d.Headlines(),
	}
	shown.Figures = slices.Insert(shown.Figures, 1, named("tasks still open", format.Number(d.Total.Unfinished)))
	if v.Comparison != nil {
		shown.Changes = v.Comparison.Drills
	}
	v.page.Drills = append(v.page.Drills, shown)
}

// troubleOf joins the faulty phases that follow each other.
func troubleOf(d *result.Drill) (all []stretch) {
	for i, phase := range d.Phases {
		end := d.DurationMS
		if i+1 < len(d.Phases) {
			end = d.Phases[i+1].FromMS
		} else if d.Healed {
			end = max(phase.FromMS, d.HealedMS)
		}
		switch {
		case !phase.Faulty():
		case i > 0 && d.Phases[i-1].Faulty():
			all[len(all)-1].ToMS = end
		default:
			all = append(all, stretch{phase.FromMS, end})
		}
	}
	return all
}

// faultTime says how long a drill's trouble lasted, which its title may not.
func faultTime(d *result.Drill) string {
	var total int64
	for _, s := range troubleOf(d) {
		total += s.ToMS - s.FromMS
	}
	text := "the fault lasted " + format.SpanMS(total)
	if d.Scale != 0 {
		text = fmt.Sprintf("scaled by %g, so %s", d.Scale, text)
	}
	return text
}

// asPlayed qualifies the title of a scaled drill where a finding gives it.
func (r *report) asPlayed(f *Finding) string {
	for i := range r.Drills {
		d := &r.Drills[i]
		if d.Scale != 0 && slices.ContainsFunc(d.Examples, func(e result.Example) bool { return e.Order == f.Order }) {
			return faultTime(d)
		}
	}
	return ""
}

func course(d *result.Drill) string {
	var fault, healing, end, open string
	if trouble := troubleOf(d); len(trouble) > 0 {
		var spans []string
		for _, s := range trouble {
			spans = append(spans, "from "+format.SpanMS(s.FromMS)+" to "+format.SpanMS(s.ToMS))
		}
		fault = "As played, " + faultTime(d) + ": " + some(spans, 4) + "."
	}
	if d.Healed {
		healing = "Every fault had stopped at " + format.SpanMS(d.HealedMS) + "."
	}
	switch {
	case d.Voided:
		end = "The drill could not be judged to its end."
	case !d.Healed:
		end = "The faults never stopped."
	case d.Converged:
		end = "It converged " + format.SpanMS(d.ConvergeMS) + " later."
	default:
		end = "It had not converged when the drill ended, at " + format.SpanMS(d.DurationMS) + "."
	}
	if d.Total.Unfinished > 0 {
		open = format.Count(d.Total.Unfinished, "task") + " never ended."
	}
	return joinSet(" ", fault, healing, end, open)
}
