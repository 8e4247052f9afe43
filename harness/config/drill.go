package config

import (
	"net/url"
	"regexp"
	"strings"

	"github.com/mishap-dev/mishap/scenarios/yamlfile"
)

// AddressMark stands for a container's host and port in its URL.
const AddressMark = "{address}"

// A Drill says how the agent is given many tasks. Its command and env override the file's.
type Drill struct {
	// ID is the value that named the task in the recording. Each task's own id takes its place.
	ID      string            `json:"id"`
	Command Command           `json:"command"`
	Env     map[string]string `json:"env"`
	// Request, if set, makes the command a long-running service.
	Request *Request `json:"request"`
}

// A Request starts one task on a service.
type Request struct {
	Method  string            `json:"method"`
	Path    string            `json:"path"`
	Headers map[string]string `json:"headers"`
	Body    string            `json:"body"`
}

// A Container is a real service that is started afresh for each run.
type Container struct {
	Image string `json:"image"`
	Port  int    `json:"port"`
	// Variable is given URL, which by default is http://{address}.
	Variable string            `json:"variable"`
	URL      string            `json:"url"`
	Env      map[string]string `json:"env"`
	Command  Command           `json:"command"`
}

func (r *Request) check() *yamlfile.Invalid {
	r.Method = strings.ToUpper(r.Method)
	if _, err := url.ParseRequestURI(r.Path); err != nil || !strings.HasPrefix(r.Path, "/") {
		return &yamlfile.Invalid{
			Key: "path", Problem: "give the path that starts a task, such as /tasks; mishap picks the host and port",
		}
	}
	return nil
}

func (c *Container) check() *yamlfile.Invalid {
	if c.URL == "" {
		c.URL = "http://" + AddressMark
	}
	const sample = "127.0.0.1:1"
	switch u, err := url.Parse(strings.ReplaceAll(c.URL, AddressMark, sample)); {
	case c.Image == "":
		return &yamlfile.Invalid{Key: "image", Problem: "name the image, such as redis:7"}
	case c.Port < 1 || c.Port > 65535:
		return &yamlfile.Invalid{Key: "port", Problem: "give the port that the service listens on inside the container"}
	case !regexp.MustCompile(`^[A-Za-z_]\w*$`).MatchString(c.Variable):
		return &yamlfile.Invalid{
			Key: "variable", Problem: "name the variable from which the agent reads the URL, such as REDIS_URL",
		}
	case err != nil || u.Host != sample:
		return &yamlfile.Invalid{
			Key: "url", Problem: "write " + AddressMark + " for the host and port, as in redis://" + AddressMark + "/0",
		}
	}
	return nil
}
