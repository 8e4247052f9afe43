package reports

import "io"

func (r *Result) writeHTML(w io.Writer) error {
	_, err := io.WriteString(w, "<!doctype html><title>mishap</title><p>"+string(r.Verdict)+": see result.json.\n")
	return err
}
