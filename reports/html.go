package reports

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"fmt"
	"html"
	"io"
	"io/fs"
	"strings"

	"github.com/go-json-experiment/json"
)

//go:embed web/*.js web/*.css
var web embed.FS

// The page runs only its own script and style, and can load and send nothing.
// Its text form stays for viewers that allow no script.
const htmlPage = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src '%s'; style-src '%s'; ` +
	`img-src data:; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>%s</title>
<style>%s</style>
<body>
<pre id="plain">%s</pre>
<script type="application/json" id="data">%s</script>
<script type="module">%s</script>
</body>
</html>
`

func (r *report) writeHTML(w io.Writer) error {
	data, err := json.Marshal(r.view(), jsonOptions) // escapes <, > and &
	if err != nil {
		return err
	}
	sheet, script := bundle("web/*.css"), bundle("web/*.js")+"start();\n"
	text := &page{width: 100}
	text.result(r)
	title := plain(fmt.Sprintf("%s %s · mishap %s", marks[r.Verdict], r.Verdict, r.Verb))
	_, err = fmt.Fprintf(w, htmlPage, digest(script), digest(sheet), html.EscapeString(title), sheet,
		html.EscapeString(text.String()), data, script)
	return err
}

// bundle joins files into one. The scripts become a single module, so their
// imports, each of which is one line, are dropped.
func bundle(pattern string) string {
	var joined strings.Builder
	names, _ := fs.Glob(web, pattern) // embedded files are always there
	for _, name := range names {
		source, _ := web.ReadFile(name)
		for text := range strings.Lines(string(source)) {
			if !strings.HasPrefix(text, "import ") {
				// A browser hashes the text with its line ends made LF.
				joined.WriteString(strings.TrimRight(text, "\r\n") + "\n")
			}
		}
	}
	return joined.String()
}

func digest(source string) string {
	sum := sha256.Sum256([]byte(source))
	return "sha256-" + base64.StdEncoding.EncodeToString(sum[:])
}
