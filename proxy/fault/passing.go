package fault

import (
	"net/http"
	"time"
)

// longestPassing bounds the wait and the delay of a passing fault.
const longestPassing = 30 * time.Second

// Passes reports whether the rule troubles one call, once and briefly, so that a second attempt would work.
func (p *Placed) Passes() bool {
	refusesForGood := p.Status != 0 && p.Status < http.StatusInternalServerError
	return (p.Kind.Layer == Network || p.Kind.Passing) && p.Times == 1 && !refusesForGood &&
		max(p.Wait, p.Delay) <= longestPassing
}
