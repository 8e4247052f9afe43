package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"io/fs"
	"path"
	"time"
)

// A file is a package, or one of a package's members.
type file struct {
	path    string
	mode    fs.FileMode
	content []byte
}

const (
	plain      fs.FileMode = 0o644
	executable fs.FileMode = 0o755
)

// modified is the time of every member, so that the same program gives the same packages.
var modified = time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC)

func (r release) archive() (file, error) {
	name := "mishap-" + r.version.git + "-" + r.name
	return tarball(name+".tar.gz", name, r.commonFiles())
}

func (r release) commonFiles() []file {
	return []file{{"mishap", executable, r.program}, {"LICENSE", plain, r.license}, {"README.md", plain, r.readme}}
}

// tarball puts the members in one folder.
func tarball(name, folder string, members []file) (file, error) {
	var packed bytes.Buffer
	compressor := gzip.NewWriter(&packed)
	archive := tar.NewWriter(compressor)
	for _, m := range members {
		err := archive.WriteHeader(&tar.Header{
			Name: path.Join(folder, m.path), Mode: int64(m.mode), Size: int64(len(m.content)), ModTime: modified,
		})
		if err == nil {
			_, err = archive.Write(m.content)
		}
		if err != nil {
			return file{}, err
		}
	}
	err := errors.Join(archive.Close(), compressor.Close())
	return file{name, plain, packed.Bytes()}, err
}
