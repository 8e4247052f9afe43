module github.com/mishap-dev/mishap/examples

go 1.26.0

// Some Node packages ship Go files.
ignore node_modules

replace github.com/mishap-dev/mishap => ../

ignore ./node_modules

require github.com/openai/openai-go/v3 v3.111.0

require (
	github.com/agnivade/levenshtein v1.2.2 // indirect
	github.com/andybalholm/brotli v1.3.0 // indirect
	github.com/go-json-experiment/json v1.27.2 // indirect
	github.com/google/jsonschema-go v0.4.4 // indirect
	github.com/joho/godotenv v1.5.1 // indirect
	github.com/klauspost/compress v1.21.0 // indirect
	github.com/pingcap/errors v0.11.4 // indirect
	github.com/pingcap/failpoint v0.0.0-20240528011301-b51a646c7c86 // indirect
	github.com/vektah/gqlparser/v2 v2.5.67 // indirect
	go.yaml.in/yaml/v3 v3.0.6 // indirect
	golang.org/x/sync v0.25.0 // indirect
	golang.org/x/sys v0.51.0 // indirect
	golang.org/x/term v0.49.0 // indirect
	pgregory.net/rapid v1.3.0 // indirect
)

require (
	github.com/coder/websocket v1.8.15 // indirect
	github.com/mishap-dev/mishap v0.0.0
	github.com/tidwall/gjson v1.22.1 // indirect
	github.com/tidwall/match v1.2.2 // indirect
	github.com/tidwall/pretty v1.3.2 // indirect
	github.com/tidwall/sjson v1.2.12 // indirect
)
