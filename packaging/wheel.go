package main

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"fmt"
	"path"
	"strings"
)

//go:embed python/mishap/*.py python/mishap/py.typed
var python embed.FS

const wheelMetadata = `Metadata-Version: 2.4
Name: mishap
Version: %s
Summary: %s
License-Expression: Apache-2.0
License-File: LICENSE
Classifier: Framework :: Pytest
Requires-Python: >=3.9
Provides-Extra: pytest
Requires-Dist: pytest>=8; extra == "pytest"
Description-Content-Type: text/markdown

%s`

// wheel carries the program as a script, which installers put on the PATH as it is, and the plugin for pytest.
func (r release) wheel() (file, error) {
	name := "mishap-" + r.version.python
	info := name + ".dist-info/"
	about := "Wheel-Version: 1.0\nGenerator: mishap\nRoot-Is-Purelib: false\n"
	for _, tag := range r.wheelTags {
		about += "Tag: py3-none-" + tag + "\n"
	}
	members, err := pythonPackage()
	if err != nil {
		return file{}, err
	}
	members = append(members,
		file{name + ".data/scripts/mishap", executable, r.program},
		file{info + "licenses/LICENSE", plain, r.license},
		file{info + "METADATA", plain, fmt.Appendf(nil, wheelMetadata, r.version.python, summary, r.readme)},
		file{info + "WHEEL", plain, []byte(about)},
		file{info + "entry_points.txt", plain, []byte("[pytest11]\nmishap = mishap.pytest_plugin\n")},
	)
	members = append(members, record(info+"RECORD", members))
	return zipped(name+"-py3-none-"+strings.Join(r.wheelTags, ".")+".whl", members)
}

func pythonPackage() (members []file, _ error) {
	entries, err := python.ReadDir("python/mishap")
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		name := path.Join("mishap", entry.Name())
		content, err := python.ReadFile(path.Join("python", name))
		if err != nil {
			return nil, err
		}
		members = append(members, file{name, plain, content})
	}
	return members, nil
}

// record lists a wheel's members with their hashes and sizes, and itself with neither.
func record(name string, members []file) file {
	var lines []byte
	for _, m := range members {
		hash := sha256.Sum256(m.content)
		lines = fmt.Appendf(lines, "%s,sha256=%s,%d\n", m.path, base64.RawURLEncoding.EncodeToString(hash[:]), len(m.content))
	}
	return file{name, plain, fmt.Appendf(lines, "%s,,\n", name)}
}

func zipped(name string, members []file) (file, error) {
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	for _, m := range members {
		header := &zip.FileHeader{Name: m.path, Method: zip.Deflate, Modified: modified}
		header.SetMode(m.mode)
		w, err := archive.CreateHeader(header)
		if err == nil {
			_, err = w.Write(m.content)
		}
		if err != nil {
			return file{}, err
		}
	}
	err := archive.Close()
	return file{name, plain, packed.Bytes()}, err
}
