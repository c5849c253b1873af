package main

import (
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"

	"engrim/scripts/internal/lab"
	"engrim/sync/mailbox/s3/s3test"
)

// These addresses hold wherever the files are thawed: see [release.useGit] and [release.useBucket].
const (
	gitURL = "https://git.invalid/shop.git"
	bucket = "s3://" + s3test.Bucket + "/acme"
)

// post has m leave a record and a hand-over in each kind of mailbox. None stays on its list.
func (r release) post(m *lab.Machine) {
	leave := func(mailbox, summary string, meanwhile func()) {
		uid := m.Add(summary)
		converse(m, summary, "Find out why "+strings.ToLower(summary))
		m.Run("mailbox", "add", mailbox, "--yes")
		m.Run("mailbox", "add", mailbox, "--yes", "--team", team)
		meanwhile()
		m.Run("mailbox", "remove", mailbox)
		m.Run("mailbox", "remove", mailbox, "--team", team)
		m.Run("supersede", "--id", uid)
	}
	check(r.t, os.Mkdir(r.path("folder"), 0o700))
	leave(r.path("folder"), inFolder, func() {})

	server := r.blank("relay")
	relay := server.Relay()
	leave(relay.Address, onRelay, func() {})
	relay.Stop()
	r.keep(server, "relay.db")

	objects := r.useBucket(m)
	leave(bucket, inBucket, func() {
		objects.With(func() {
			for key, data := range objects.Objects {
				check(r.t, os.MkdirAll(filepath.Dir(r.path("bucket/"+key)), 0o700))
				check(r.t, os.WriteFile(r.path("bucket/"+key), data, 0o600))
			}
		})
	})

	remote := r.t.TempDir()
	m.Exec("git", "init", "--quiet", "--bare", remote)
	r.useGit(m, remote)
	leave("git+"+gitURL, inGit, func() {
		r.write("secrets.json", r.admitJobs(m, remote))
		m.Exec("git", "--git-dir", remote, "bundle", "create", "--quiet", r.path("git.bundle"), "--all")
	})
}

// secrets are what an admin handed out while the team had a Git mailbox.
type secrets struct{ Ticket, Reader, Proposer, Withdrawn string }

// admitJobs leaves a proposal in the mailbox that only its token has signed.
func (r release) admitJobs(admin *lab.Machine, remote string) (s secrets) {
	s.Ticket, s.Withdrawn = admin.Ticket(team, "latecomer"), admin.Token(team, "withdrawn", "read")
	admin.Run("team", "remove", team, "withdrawn", "--yes")
	s.Reader, s.Proposer = admin.Token(team, "reader", "read"), admin.Token(team, "proposer", "propose")
	job := r.job("job", s.Proposer, remote)
	job.Run("sync")
	job.Add("A job proposed this")
	job.Run("sync")
	return s
}

func (r release) job(name, token, remote string) *lab.Machine {
	m := r.blank(name)
	m.Env = append(m.Env, "ENGRIM_TOKEN="+token)
	r.useGit(m, remote)
	return m
}

// useGit has gitURL lead m to a bare repository.
func (r release) useGit(m *lab.Machine, remote string) {
	m.Exec("git", "config", "--global", "url."+remote+".insteadOf", gitURL)
}

// remote returns a copy of the release's Git mailbox.
func (r release) remote() string {
	dir := r.t.TempDir()
	r.blank("operator").Exec("git", "clone", "--quiet", "--mirror", r.path("git.bundle"), dir)
	return dir
}

// useBucket starts a server with the objects that the release has kept so far, and gives m the keys to it.
func (r release) useBucket(m *lab.Machine) *s3test.Server {
	s := &s3test.Server{Region: "us-east-1", PageSize: 1000, Objects: map[string][]byte{}, Requests: map[string]int{}}
	if _, err := os.Stat(r.path("bucket")); err == nil {
		s.Objects = r.files("bucket")
	}
	server := httptest.NewServer(s)
	r.t.Cleanup(server.Close)
	m.Env = append(m.Env, "AWS_ENDPOINT_URL="+server.URL, "AWS_REGION="+s.Region, "AWS_ACCESS_KEY_ID="+s3test.Writer, "AWS_SECRET_ACCESS_KEY="+s3test.SecretKey)
	return s
}
