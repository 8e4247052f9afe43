package gateway

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"sync"
	"time"
)

// A certifier is a throwaway certificate authority. Its key never leaves this process's memory.
type certifier struct {
	key    *ecdsa.PrivateKey
	root   *x509.Certificate
	issued sync.Map // host to tls.Certificate
}

var authority = sync.OnceValues(func() (_ *certifier, err error) {
	c := &certifier{}
	if c.key, err = ecdsa.GenerateKey(elliptic.P256(), rand.Reader); err != nil {
		return nil, err
	}
	root := template("mishap throwaway CA")
	root.IsCA = true
	root.MaxPathLenZero = true
	root.KeyUsage = x509.KeyUsageCertSign | x509.KeyUsageCRLSign
	der, err := x509.CreateCertificate(rand.Reader, root, root, c.key.Public(), c.key)
	if err == nil {
		c.root, err = x509.ParseCertificate(der)
	}
	return c, err
})

// template lasts long enough for an agent whose clock has run ahead.
func template(name string) *x509.Certificate {
	now := time.Now()
	return &x509.Certificate{
		Subject: pkix.Name{CommonName: name}, BasicConstraintsValid: true,
		NotBefore: now.AddDate(0, 0, -1), NotAfter: now.AddDate(0, 6, 0),
	}
}

// Root is, as PEM, the certificate that an agent must trust to use the forward proxy.
func Root() ([]byte, error) {
	c, err := authority()
	if err != nil {
		return nil, err
	}
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: c.root.Raw}), nil
}

// Issue returns a certificate for the host, which [Root] vouches for.
func Issue(host string) (tls.Certificate, error) {
	c, _ := authority() // no start is made unless Root has succeeded
	if known, ok := c.issued.Load(host); ok {
		return known.(tls.Certificate), nil
	}
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return tls.Certificate{}, err
	}
	leaf := template("mishap proxy")
	leaf.KeyUsage = x509.KeyUsageDigitalSignature
	leaf.ExtKeyUsage = []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth}
	if ip := net.ParseIP(host); ip != nil {
		leaf.IPAddresses = []net.IP{ip}
	} else {
		leaf.DNSNames = []string{host}
	}
	der, err := x509.CreateCertificate(rand.Reader, leaf, c.root, key.Public(), c.key)
	if err != nil {
		return tls.Certificate{}, err
	}
	certificate := tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key}
	c.issued.Store(host, certificate)
	return certificate, nil
}
