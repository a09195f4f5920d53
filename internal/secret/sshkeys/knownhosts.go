package sshkeys

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha1"
	"encoding/base64"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"
)

const (
	revoked   = "@revoked"
	authority = "@cert-authority"
)

// KnownHost is one line of a known_hosts file.
type KnownHost struct {
	// Marker is "@revoked", "@cert-authority" or empty.
	Marker string
	Key    ssh.PublicKey
	// hosts is a hashed name, or patterns with commas between them.
	hosts string
}

// KnownHosts is the content of a known_hosts file.
// The package knownhosts cannot stand in for it: it matches wildcards and ports in another way than OpenSSH.
type KnownHosts []KnownHost

// ParseKnownHosts reads text in the format of a known_hosts file. Like OpenSSH, it passes over the lines that it cannot
// read. It fails only if there are no others, as when the text is a path.
func ParseKnownHosts(text string) (KnownHosts, error) {
	var known KnownHosts
	var err error
	for i, line := range strings.Split(Tidy(text), "\n") {
		if line == "" || line[0] == '#' {
			continue
		}
		var entry KnownHost
		fields := strings.Fields(line)
		if len(fields) > 1 && line[0] == '@' {
			entry.Marker, fields = fields[0], fields[1:]
		}
		key, _, options, _, keyErr := ssh.ParseAuthorizedKey([]byte(strings.Join(fields[1:], " ")))
		if keyErr != nil || options != nil {
			err = cmp.Or(err,
				fmt.Errorf(`line %d is not of the form "host ssh-ed25519 AAAA...", and nor is any other; `+
					`to use a file, pass its content with file()`, i+1))
			continue
		}
		entry.hosts, entry.Key = fields[0], key
		if slices.Contains([]string{"", revoked, authority}, entry.Marker) { // OpenSSH skips a line with another.
			known = append(known, entry)
		}
	}
	if known != nil {
		return known, nil
	}
	return nil, err
}

// AsKnownHosts reads what ParseHostKeys does, as lines for any host.
func AsKnownHosts(hostKeys string) (KnownHosts, error) {
	keys, err := ParseHostKeys(hostKeys)
	var known KnownHosts
	for _, key := range keys {
		known = append(known, KnownHost{Key: key, hosts: "*"})
	}
	return known, err
}

// Entries are the lines that concern one machine.
type Entries struct {
	// Listed holds the keys and authorities of which the machine must present one, under Name.
	Listed KnownHosts
	Name   string
	// Accepted holds those of lines without a port, for a machine on another port than 22.
	// As in OpenSSH, they can accept a key and never refuse one.
	Accepted KnownHosts
	Revoked  KnownHosts
}

// LookUp finds a machine by its address or, if no line lists that, by its name. The name may be empty.
func (k KnownHosts) LookUp(address, name, port string) Entries {
	withPort := func(host string) string {
		if port == "22" {
			return host
		}
		return "[" + host + "]:" + port
	}
	var found Entries
	var revokedWithoutPort KnownHosts
	for _, host := range slices.DeleteFunc([]string{address, name}, func(host string) bool { return host == "" }) {
		var listed KnownHosts
		for _, entry := range k {
			if _, excludesAddress := entry.match(withPort(address)); excludesAddress {
				continue
			}
			onPort, _ := entry.match(withPort(host))
			withoutPort, _ := entry.match(host)
			_, excludesBareAddress := entry.match(address)
			switch {
			case onPort && entry.Marker == revoked:
				found.Revoked = append(found.Revoked, entry)
			case onPort:
				listed = append(listed, entry)
			case !withoutPort || excludesBareAddress:
			case entry.Marker == revoked:
				revokedWithoutPort = append(revokedWithoutPort, entry)
			default:
				found.Accepted = append(found.Accepted, entry)
			}
		}
		if found.Listed == nil && listed != nil {
			found.Listed, found.Name = listed, host
		}
	}
	found.Accepted = slices.DeleteFunc(found.Accepted, func(entry KnownHost) bool {
		return revokedWithoutPort.has(PublicText(entry.Key))
	})
	return found
}

// match tells whether the line is for a host, and whether a pattern with ! keeps it from being so.
func (k KnownHost) match(host string) (matches, excludes bool) {
	host = strings.ToLower(host)
	if hashed, isHashed := strings.CutPrefix(k.hosts, "|1|"); isHashed {
		encodedSalt, digest, _ := strings.Cut(hashed, "|")
		salt, _ := base64.StdEncoding.DecodeString(encodedSalt) // A damaged one matches no host.
		hash := hmac.New(sha1.New, salt)
		hash.Write([]byte(host))
		return base64.StdEncoding.EncodeToString(hash.Sum(nil)) == digest, false
	}
	for pattern := range strings.SplitSeq(strings.ToLower(k.hosts), ",") {
		pattern, isNegated := strings.CutPrefix(pattern, "!")
		if matchPattern(pattern, host) {
			if isNegated {
				return false, true
			}
			matches = true
		}
	}
	return matches, false
}

var wildcards = strings.NewReplacer(`\*`, ".*", `\?`, ".")

func matchPattern(pattern, host string) bool {
	if !strings.ContainsAny(pattern, "*?") {
		return pattern == host
	}
	matches, _ := regexp.MatchString("^"+wildcards.Replace(regexp.QuoteMeta(pattern))+"$", host) // It is quoted.
	return matches
}

func (k KnownHosts) has(publicKey string) bool {
	return slices.ContainsFunc(k, func(entry KnownHost) bool { return PublicText(entry.Key) == publicKey })
}

// Keys returns the lines that hold a machine's own key, and Authorities those that hold an authority's.
func (k KnownHosts) Keys() KnownHosts        { return k.marked("") }
func (k KnownHosts) Authorities() KnownHosts { return k.marked(authority) }

func (k KnownHosts) marked(marker string) KnownHosts {
	return slices.DeleteFunc(slices.Clone(k), func(entry KnownHost) bool { return entry.Marker != marker })
}

// Contradict tells whether the lines give a machine keys, and none of these.
func (k KnownHosts) Contradict(publicKeys string) bool {
	return !slices.ContainsFunc(strings.Split(publicKeys, "\n"), k.has) && len(k.Authorities()) == 0
}

// PublicText returns the keys, each on a line of its own.
func (k KnownHosts) PublicText() string {
	var lines []string
	for _, entry := range k {
		if line := PublicText(entry.Key); !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines, "\n")
}

// For returns a known_hosts file in which the lines apply to the hosts that match a pattern.
func (k KnownHosts) For(pattern string) []byte {
	var file []byte
	for _, entry := range k {
		file = fmt.Appendln(file, strings.TrimSpace(entry.Marker+" "+pattern+" "+PublicText(entry.Key)))
	}
	return file
}
