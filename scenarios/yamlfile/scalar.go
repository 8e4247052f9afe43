package yamlfile

import (
	"fmt"
	"math"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
)

var scalarNames = map[reflect.Kind]string{
	reflect.Bool: "true or false", reflect.Int: "a whole number from 0 up", reflect.Float64: "a number from 0 up",
}

var booleans = map[string]bool{"true": true, "yes": true, "on": true, "false": false, "no": false, "off": false}

func setScalar(into reflect.Value, text string) bool {
	switch into.Kind() {
	case reflect.String:
		into.SetString(text)
		return true
	case reflect.Bool:
		value, ok := booleans[strings.ToLower(text)]
		into.SetBool(value)
		return ok
	case reflect.Int:
		value, err := strconv.ParseInt(strings.ReplaceAll(text, "_", ""), 10, 32)
		into.SetInt(value)
		return err == nil && value >= 0
	default:
		value, err := strconv.ParseFloat(text, 64)
		into.SetFloat(value)
		return err == nil && value >= 0 && !math.IsInf(value, 0)
	}
}

const maxDuration = 366 * 24 * time.Hour

var spelledUnits = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:(m)illi(s)econd|(s)ec(?:ond)?|(m)in(?:ute)?|(h)(?:ou)?r)s?`)
})

// ParseDuration reads "30s", "30 s", "1m30s", "2 minutes" or, as seconds, "30".
func ParseDuration(text string) (time.Duration, error) {
	short := spelledUnits().ReplaceAllString(strings.ToLower(strings.Join(strings.Fields(text), "")), "$1$2$3$4$5")
	if _, err := strconv.ParseFloat(short, 64); err == nil {
		short += "s"
	}
	d, err := time.ParseDuration(short)
	if err != nil || d < 0 || d > maxDuration {
		return 0, fmt.Errorf("%q is not a duration of up to a year; write one such as 500ms, 30s or 2m", text)
	}
	return d, nil
}
