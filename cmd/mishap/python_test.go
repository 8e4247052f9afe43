package main

import (
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestPythonScripts(t *testing.T) {
	t.Parallel()
	python, params := sdkPython(t), scriptsIn("testdata/python")
	setup := params.Setup
	params.Setup = func(env *testscript.Env) error {
		env.Setenv("SDK_PYTHON", python)
		return setup(env)
	}
	testscript.Run(t, params)
}
