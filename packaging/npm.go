package main

import "encoding/json"

// npmPackage names the program itself as its command, so no script runs at install or stands between it and signals.
//
// Each platform's package has a name of its own. A project lists several as optional, and npm installs the one that fits.
// None depends on another, so npm asks no registry.
func (r release) npmPackage() (file, error) {
	name := "mishap-" + r.npmOS + "-" + r.npmCPU
	manifest, err := json.MarshalIndent(map[string]any{
		"name":            name,
		"version":         r.version.npm,
		"description":     summary,
		"license":         "Apache-2.0",
		"os":              []string{r.npmOS},
		"cpu":             []string{r.npmCPU},
		"bin":             map[string]string{"mishap": "mishap"},
		"preferUnplugged": true, // Yarn cannot start a program from inside a zip file
	}, "", "  ")
	if err != nil {
		return file{}, err
	}
	members := append([]file{{"package.json", plain, manifest}}, r.commonFiles()...)
	return tarball(name+"-"+r.version.npm+".tgz", "package", members)
}
