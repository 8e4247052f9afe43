package answers

import (
	"net/http"
	"regexp"

	"github.com/mishap-dev/mishap/tape/event"
)

var busyWords = regexp.MustCompile(`(?i)(\b|_)(busy|locked|concurrent|in.progress|(already|still) (running|active))\b`)

// SaysBusy reports whether an answer turns a request away because other work is under way.
func SaysBusy(status int, m *event.Message) bool {
	return status == http.StatusConflict || status == http.StatusLocked ||
		status < http.StatusInternalServerError && busyWords.MatchString(Read(status, m).Problem)
}
