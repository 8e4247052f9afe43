package service

import (
	"io"
	"net/http"
	"strconv"

	"github.com/mishap-dev/mishap/proxy/fault"
	"github.com/mishap-dev/mishap/scenarios"
	"github.com/mishap-dev/mishap/scenarios/yamlfile"
)

const maxRuleBytes = 1 << 20

// A listedRule is a rule in force, as the API shows it.
type listedRule struct {
	ID      int `json:"id"`
	Firings int `json:"firings"`
	fault.Rule
}

// api serves /faults and any metrics, and leaves every other path to Toxiproxy.
func (s *Service) api(metrics http.Handler) http.Handler {
	mux := http.NewServeMux()
	if metrics != nil {
		mux.Handle("GET /metrics", metrics)
	}
	mux.HandleFunc("GET /faults", s.listFaults)
	mux.HandleFunc("POST /faults", s.addFault)
	mux.HandleFunc("DELETE /faults/{id}", s.removeFault)
	mux.HandleFunc("DELETE /faults", func(w http.ResponseWriter, _ *http.Request) {
		s.proxy.Heal()
		w.WriteHeader(http.StatusNoContent)
	})
	toxiproxy := s.toxiproxy.API()
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost && r.URL.Path == "/reset" {
			s.proxy.Heal()
		}
		toxiproxy.ServeHTTP(w, r)
		// Open connections have skipped Toxiproxy, and must come again to meet a toxic.
		for detour, server := range s.direct {
			server.SetKeepAlivesEnabled(!detour.Active())
		}
	})
	return mux
}

func (s *Service) listFaults(w http.ResponseWriter, _ *http.Request) {
	rules := []listedRule{}
	for _, status := range s.proxy.Faults.Status() {
		rules = append(rules, listedRule{status.ID, status.Firings, status.Rule})
	}
	reply(w, http.StatusOK, rules)
}

func (s *Service) addFault(w http.ResponseWriter, r *http.Request) {
	var rule fault.Rule
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxRuleBytes))
	if err == nil {
		err = yamlfile.Decode("body", body, &rule, func(value any) *yamlfile.Invalid { return scenarios.CheckRule(value) })
	}
	kind := fault.Find(rule.Fault)
	switch {
	case err != nil:
		refuse(w, http.StatusBadRequest, err.Error())
	case kind == nil:
		refuse(w, http.StatusBadRequest, `send one rule, such as {"fault": "lose-reply", "on": "write"}`)
	case kind.Outside():
		refuse(w, http.StatusBadRequest,
			kind.Name+" acts on the agent's process, store or caller, which only `mishap run` and its kin control")
	default:
		placed := kind.Place(rule)
		reply(w, http.StatusCreated, listedRule{ID: s.proxy.Faults.Add(placed), Rule: placed.Rule})
	}
}

func (s *Service) removeFault(w http.ResponseWriter, r *http.Request) {
	if id, _ := strconv.Atoi(r.PathValue("id")); !s.proxy.Faults.Remove(id) {
		refuse(w, http.StatusNotFound, "no fault in force has that id; GET /faults lists them")
		return
	}
	w.WriteHeader(http.StatusNoContent)
}

func refuse(w http.ResponseWriter, status int, message string) {
	reply(w, status, map[string]string{"error": message})
}

func reply(w http.ResponseWriter, status int, value any) {
	text, _ := yamlfile.JSON(value) // these values always encode
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(append(text, '\n')) // the caller may have left
}
