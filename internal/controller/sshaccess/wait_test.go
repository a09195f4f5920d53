package sshaccess

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/testing/lab"
)

func TestWait_howLongEachFailureIsTriedAgain(t *testing.T) {
	for name, c := range map[string]struct {
		wait     wait
		failure  failure
		isNew    bool
		from, to time.Duration
	}{
		"not up": {
			wait{timeout: 5 * time.Minute}, failure{kind: notUp}, false, 5 * time.Minute, 5 * time.Minute,
		},
		"booting": {
			wait{timeout: time.Hour}, failure{kind: closedDuringLogin}, false, time.Hour, time.Hour,
		},
		"new, and rejected": {wait{timeout: time.Hour}, failure{kind: rejected}, true, time.Minute, time.Minute},
		"rejected, short timeout": {
			wait{timeout: time.Second}, failure{kind: rejected}, true, time.Second, time.Second,
		},
		"known, and rejected":   {wait{timeout: time.Hour}, failure{kind: rejected}, false, 0, 0},
		"no password left":      {wait{timeout: time.Hour}, failure{kind: rejected, hopeless: true}, true, 0, 0},
		"wrong host key":        {wait{timeout: time.Hour}, failure{kind: wrongHostKey}, true, 0, 0},
		"misconfigured":         {wait{timeout: time.Hour}, failure{kind: misconfigured}, true, 0, 0},
		"not up, no time":       {wait{}, failure{kind: notUp}, true, 0, 0},
		"dropped, no time":      {wait{}, failure{kind: dropped}, false, 4 * time.Second, 8 * time.Second},
		"the task waits itself": {wait{isOnce: true}, failure{kind: dropped}, true, 0, 0},
	} {
		w, now := c.wait, time.Unix(1, 0)
		w.started = now
		for {
			pause, goesOn := w.pauseAfter(&c.failure, c.isNew, now)
			if !goesOn {
				break
			}
			now = now.Add(pause)
		}
		if waited := now.Sub(w.started); waited < c.from || waited > c.to {
			t.Errorf("%s: waited %v, want %v to %v", name, waited, c.from, c.to)
		}
	}
}

// The model is sshd's default PerSourcePenalties: authfail:5s min:15s.
func TestServer_noOrderOfRejectedLoginsGetsUsBanned(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s, now := newServer(""), time.Unix(1, 0)
		last, expiry := &failure{kind: rejected}, now
		for range 30 {
			allowed := rapid.SampledFrom([]time.Time{s.firstTry(), s.nextTry(last, true), s.nextTry(last, false)}).Draw(
				t, "try")
			if allowed.After(now) {
				now = allowed
			}
			now = now.Add(time.Duration(rapid.IntRange(0, 3000).Draw(t, "login")) * time.Millisecond)
			last = &failure{kind: rejected, time: now}
			s.noteFailure(last)
			expiry = now.Add(max(0, expiry.Sub(now)) + 5*time.Second)
			if expiry.Sub(now) >= 15*time.Second {
				t.Fatalf("banned for %v", expiry.Sub(now))
			}
		}
	})
}

func TestPassword_secondTryIsLateAndThereIsNoThird(t *testing.T) {
	p, start := new(password), time.Unix(1, 0)
	reject := func() { p.noteSent(1, "", &failure{kind: closedDuringLogin, time: start}) }
	want := func(after time.Duration, at loginTry, isRepeat, sends bool) {
		t.Helper()
		if got := p.maySend(start.Add(after), at, isRepeat); got != sends {
			t.Errorf("after %v, %+v, repeat %v: sends = %v", after, at, isRepeat, got)
		}
	}
	want(0, loginTry{}, true, true)
	p.noteSent(1, "", &failure{kind: closedDuringLogin, cause: "System is booting up."})
	want(0, loginTry{}, true, true)
	reject()
	want(6*time.Second, loginTry{}, true, false)
	want(6*time.Second, loginTry{isLast: true}, true, true)
	want(6*time.Second, loginTry{}, false, true)
	want(passwordRetryDelay, loginTry{}, true, true)
	want(time.Hour, loginTry{savesPassword: true, isLast: true}, true, false)
	reject()
	want(time.Hour, loginTry{isLast: true}, false, false)
}

func TestConnect_wrongPasswordIsSentAtMostTwice(t *testing.T) {
	s := newSite(t)
	h := s.declare("a", lab.Options{})
	must(t, h.Authorize())
	s.Login.Key, s.Password, s.WaitTimeout = job.Key{}, "wrong", 2*time.Second
	a := s.start()
	r := s.request(h)
	wantError(t, "the first task", s.connect(a, r), "at most twice")
	r.Host, r.Wait = "alias", waitOnce
	for range 3 {
		wantError(t, "wait_for_connection", s.connect(a, r), "was rejected")
	}
	wantError(t, "a teardown", a.WhyNotGone("a"), "rejected the login")
	a.Close()
	if sent := strings.Count(h.Log(), "Failed password"); sent != 2 || !s.wasTold("rejected, password: true") {
		t.Errorf("the password was sent %d times; told %q", sent, s.told)
	}
}

func TestConnect_lateKeyIsWaitedForWithoutABan(t *testing.T) {
	s := newSite(t)
	h := s.declare("a", lab.Options{
		SSHD: filepath.Join(newestOpenSSH(t), "sshd"), Config: []string{"LogLevel VERBOSE"},
	})
	must(t, h.Authorize())
	a, done := s.start(), make(chan string)
	// wait_for_connection asks every second, beside our own wait.
	ctx, stop := context.WithCancel(t.Context())
	var task sync.WaitGroup
	defer task.Wait()
	defer stop()
	task.Go(func() {
		r := s.request(h)
		r.Wait = waitOnce
		for sleep(ctx, time.Second) {
			_, _ = a.connect(ctx, r)
		}
	})
	go func() { done <- s.connect(a, s.request(h)) }()
	s.eventually("a rejection", func() bool { return strings.Contains(h.Log(), "Failed publickey") })
	time.Sleep(4 * time.Second) // Time enough for a ban, and less than the pause before the next try.
	must(t, h.Authorize(s.Key.Public))
	wantError(t, "the login", <-done, "")
	if log := h.Log(); !strings.Contains(log, "penalty") || strings.Contains(log, "drop connection") {
		t.Errorf("want penalties and no ban:\n%s", log)
	}
}

func TestConnect_taskThatWaitsItselfGetsOneTryAndLeavesTheWaitToTheNext(t *testing.T) {
	s := newSite(t)
	h := s.declare("a", lab.Options{Stopped: true})
	a, r := s.start(), s.request(h)
	r.Wait = waitOnce
	wantError(t, "once", s.connect(a, r), "Connection refused")
	if s.wasTold("waits: SSH") {
		t.Errorf("it waited: %q", s.told)
	}
	done := make(chan string)
	go func() { done <- s.connect(a, s.request(h)) }()
	s.eventually("a wait", func() bool { return s.wasTold("a waits: SSH: connect to host") })
	must(t, h.Start())
	wantError(t, "the next task", <-done, "")
}

func TestConnect_cloudInitThatReportsAnErrorWhileItRunsIsWaitedFor(t *testing.T) {
	s := newSite(t)
	s.WaitForCloudInit = true
	h := s.declare("a", lab.Options{})
	const script = "#!/bin/sh\necho status: error\nstate=running\ntest -e $LAB_DIR/done && state=done\n" +
		"test \"$2\" = --long && echo extended_status: error - $state\nexit 1\n"
	writeScript(t, filepath.Join(h.Dir, "bin/cloud-init"), script)
	a, r := s.start(), s.request(h)
	r.Wait = waitOnce
	wantError(t, "wait_for_connection", s.connect(a, r), "")

	done := make(chan string)
	go func() { done <- s.connect(a, s.request(h)) }()
	s.eventually("a wait", func() bool { return s.wasTold("a waits: cloud-init") })
	must(t, os.WriteFile(filepath.Join(h.Dir, "done"), nil, 0o644))
	wantError(t, "the next task", <-done, "")
	if !s.wasTold("cloud-init status --long") {
		t.Errorf("no warning: %q", s.told)
	}
}

func TestConnect_hostWhoseCloudInitStillRunsIsNotReadyInThisRunOrTheNext(t *testing.T) {
	s := newSite(t)
	s.WaitForCloudInit, s.WaitTimeout = true, time.Second
	h := s.declare("a", lab.Options{})
	writeScript(t, filepath.Join(h.Dir, "bin/cloud-init"), "#!/bin/sh\ncat $LAB_DIR/status\n")
	for _, step := range [][2]string{
		{"running", "is not ready"}, {"running", "is not ready"}, {"done", ""}, {"running", ""},
	} {
		must(t, os.WriteFile(filepath.Join(h.Dir, "status"), []byte("status: "+step[0]), 0o644))
		wantError(t, step[0], s.run(s.request(h)), step[1])
	}
}

func TestConnect_probeOfAHostThatHasAnsweredDoesNotWait(t *testing.T) {
	s := newSite(t)
	closed, h := s.declare("a", lab.Options{Stopped: true}), s.declare("a", lab.Options{})
	wantError(t, "the first run", s.run(s.request(h)), "")
	probe := s.request(closed)
	probe.IgnoreUnreachable = true
	if wantError(t, "the probe", s.run(probe), "Connection refused"); s.wasTold("waits: SSH") {
		t.Errorf("it waited: %q", s.told)
	}
}

func TestConnect_usersKeepAliveHolds(t *testing.T) {
	s := newSite(t)
	h := s.declare("a", lab.Options{})
	for config, want := range map[string]string{
		"": "serveraliveinterval 15\n", "ServerAliveInterval 120": "serveraliveinterval 120\n",
		"ServerAliveCountMax 40": "serveralivecountmax 40\n",
	} {
		s.configure(config)
		a := s.start()
		r, err := a.connect(t.Context(), s.request(h))
		must(t, err)
		result, err := a.run(t.Context(), slices.Concat([]string{"ssh"}, r.Arguments, []string{"-G", h.Address}), nil)
		if err != nil || !strings.Contains(result.stdout, want) {
			t.Errorf("%q lacks %q: %v", config, want, err)
		}
	}
}
