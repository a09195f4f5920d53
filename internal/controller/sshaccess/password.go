package sshaccess

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"time"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
)

const (
	// maxRejections keeps an account from being locked: faillock's default is three wrong passwords.
	maxRejections = 2
	// passwordRetryDelay is how long a new machine gets to set a password before its second and last try.
	passwordRetryDelay = 30 * time.Second

	askpassTokenEnv = "TF_ANSIBLE_ASKPASS_TOKEN"
)

type passwordID struct {
	server     *server
	user, text string
}

// password is one account's password on one server. Its methods accept nil, which is no password.
type password struct {
	text, prompt string
	rejections   atomic.Int32
	// unneeded says that the server rejected the password, and then accepted a key.
	unneeded atomic.Bool
	// failure is the latest rejection. The server's lock guards it.
	failure *failure
}

// addPassword lets a registered login use a password, through our askpass.
func (a *Access) addPassword(l *connection, user, text, prompt string, options ...string) {
	if text == "" {
		return
	}
	a.Secret(text)
	l.password = a.passwords.getOr(passwordID{l.server, user, text}, &password{text: text, prompt: prompt})
	l.passwordOptions = settings(append(options, "BatchMode=no", "NumberOfPasswordPrompts=1")...)
	l.passwordEnv = a.askpassEnv(l.password.newAnswer())
}

// isUsable tells whether ssh may be given the password.
func (p *password) isUsable() bool {
	return p != nil && p.rejections.Load() < maxRejections && !p.unneeded.Load()
}

func (p *password) wasRejected() bool { return p != nil && p.rejections.Load() > 0 }

// maySend tells whether an attempt is to use the password.
func (p *password) maySend(now time.Time, at loginTry, isRepeat bool) bool {
	switch {
	case !p.isUsable():
		return false
	case !p.wasRejected() || !isRepeat:
		return true
	}
	return !at.savesPassword && (at.isLast || now.Sub(p.failure.time) >= passwordRetryDelay)
}

// isUsedUp tells whether the password was rejected, and will not be sent again during this wait.
func (p *password) isUsedUp(at loginTry) bool {
	return p.wasRejected() && (!p.isUsable() || at.savesPassword)
}

var acceptedKey = regexp.MustCompile(`Authenticated to .* using "publickey"|Authentication succeeded \(publickey\)`)

// noteSent takes the end of a login that sent the password. One login can send it twice, by two methods.
func (p *password) noteSent(times int, stderr string, f *failure) {
	switch {
	case f == nil:
		p.rejections.Store(0)
		p.unneeded.Store(acceptedKey.MatchString(stderr) && !strings.Contains(stderr, "partial success"))
	case !strings.Contains(f.cause, "System is booting up"): // PAM says that only after the right password.
		f.kind = rejected
		p.failure = f
		p.rejections.Add(int32(times))
	}
}

// answer is what our askpass says to an ssh that has its token.
type answer struct {
	password, prompt string
	// count is how often the server has asked. If askpass has no answer, ssh sends an empty one, which counts too.
	count atomic.Int32
}

func (p *password) newAnswer() *answer {
	return &answer{password: p.text, prompt: cmp.Or(p.prompt, "assword")}
}

// askpassEnv returns the variables that make ssh get this answer.
func (a *Access) askpassEnv(answer *answer) job.Env {
	token := rand.Text()
	a.mu.Lock()
	defer a.mu.Unlock()
	a.answers[token] = answer
	return job.Env{
		"SSH_ASKPASS": filepath.Join(a.ShimDir(), askpassName), "SSH_ASKPASS_REQUIRE": "force", askpassTokenEnv: token,
		// Before OpenSSH 8.4, ssh uses an askpass only if there is a DISPLAY.
		"DISPLAY": cmp.Or(a.Env["DISPLAY"], "none"),
	}
}

type askpassRequest struct {
	Token  string `json:"token"`
	Prompt string `json:"prompt"`
}

// clientPrompt matches the prompts that come from ssh itself, and not from the server.
var clientPrompt = regexp.MustCompile(`^Enter (passphrase|PIN) for|\(yes/no`)

// answerPrompt answers a prompt for the password and no other.
func (a *Access) answerPrompt(r askpassRequest) (reply, error) {
	a.mu.Lock()
	known := a.answers[r.Token]
	a.mu.Unlock()
	if known != nil && !clientPrompt.MatchString(r.Prompt) {
		known.count.Add(1)
	}
	if known == nil || !strings.Contains(r.Prompt, known.prompt) {
		return reply{}, errors.New("nobody can answer this prompt")
	}
	return reply{Password: known.password}, nil
}

// runAskpass prints the password that ssh prompts for in args[1].
func runAskpass(args []string) error {
	request := askpassRequest{Token: os.Getenv(askpassTokenEnv), Prompt: strings.Join(args[1:], " ")}
	r, err := ask(filepath.Dir(args[0]), question{Askpass: &request})
	if err != nil {
		return err
	}
	_, err = fmt.Println(r.Password)
	return err
}
