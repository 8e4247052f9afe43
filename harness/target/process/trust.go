package process

import (
	"crypto/x509"
	"encoding/pem"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"software.sslmate.com/src/go-pkcs12"

	"github.com/mishap-dev/mishap/harness/target/process/internal/gateway"
)

// bundles are the lists of certificates that libraries bring along, and prefer to any variable.
var bundles = []string{"/certifi/cacert.pem", "/botocore/cacert.pem", "/httplib2/cacerts.txt"}

// patchedBundle returns a list of certificates that has mishap's too, to be read in place of such a file, or "".
func (s *start) patchedBundle(path string) string {
	isJavas := strings.HasSuffix(path, "/security/cacerts") || strings.HasSuffix(path, "/java/cacerts")
	if !isJavas && !slices.ContainsFunc(bundles, func(end string) bool { return strings.HasSuffix(path, end) }) {
		return ""
	}
	root, err := gateway.Root()
	var list []byte
	switch {
	case err != nil:
	case isJavas:
		list, err = javaTrustStore(append(root, usualRoots()...))
	default:
		list, err = os.ReadFile(path)
		list = slices.Concat(list, []byte("\n"), root)
	}
	place := filepath.Join(s.dir, filepath.Base(filepath.Dir(path))+"-"+filepath.Base(path))
	if _, missing := os.Stat(place); err == nil && missing != nil {
		err = os.WriteFile(place, list, 0o600)
	}
	if err != nil {
		return "" // the agent then refuses mishap's certificate, which is reported
	}
	return place
}

func javaTrustStore(text []byte) ([]byte, error) {
	var certificates []*x509.Certificate
	for block, rest := pem.Decode(text); block != nil; block, rest = pem.Decode(rest) {
		if certificate, err := x509.ParseCertificate(block.Bytes); err == nil {
			certificates = append(certificates, certificate)
		}
	}
	return pkcs12.Passwordless.EncodeTrustStore(certificates, "")
}
