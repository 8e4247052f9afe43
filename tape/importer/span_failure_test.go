package importer

import (
	"testing"

	"github.com/tidwall/gjson"
)

func TestOnlyANumberThatIsGivenAsAStatusIsOne(t *testing.T) {
	for message, want := range map[string]int{
		"Rate limit reached for m (RPM): Limit 400, Used 400, Requested 1.": 429,
		"Request timed out after 500 ms":                                    0,
		"Error code: 401 - {'error': {}}":                                   401,
		"503 upstream is down":                                              503,
		`POST "https://api.example/v1": 403`:                                403,
		"the server returned 404 Not Found":                                 404,
	} {
		s := span{attributes: attributes{"exception.message": gjson.Result{Type: gjson.String, Str: message}}}
		if got, _ := s.failure(); got != want {
			t.Errorf("%s: got %d, want %d", message, got, want)
		}
	}
}
