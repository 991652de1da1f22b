package main

import (
	"errors"
	"fmt"
	"slices"

	"github.com/goperfdata/go-perfdata/perfdata/export"
	"github.com/goperfdata/go-perfdata/perfdata/objfile"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/perfdata/symbolize"
)

// collectEach hands the profile of each recording to use. A binary that several of them name is read once.
//
// A recording with damage still gives what was readable. That is returned as damage, for the
// caller to report after its result. One that gives nothing ends the work with err.
func (a *app) collectEach(paths []string, flags *sampleFlags, use func(*export.Profile)) (damage, err error) {
	if i := slices.Index(paths, "-"); i >= 0 && slices.Contains(paths[i+1:], "-") {
		return nil, usageError{error: errors.New("standard input can be only one of the recordings")}
	}

	err = a.withNaming(paths[0], &flags.namingFlags, func(symbols *symbolize.Options) error {
		files := symbols.Files
		if files == nil {
			files = objfile.NewCache(symbols.Source(), nil)
			defer files.Close()
		}

		for _, path := range paths {
			profile, err := a.collectOne(path, flags.withFiles(files))
			if profile == nil {
				return err
			}
			damage = errors.Join(damage, err)
			use(profile)
		}
		return nil
	})
	return damage, err
}

// withFiles returns a copy of the flags in which a cache takes the place of those that say where files are.
func (s *sampleFlags) withFiles(files *objfile.Cache) *sampleFlags {
	own := *s
	own.symbols.Files = files
	own.symbols.BuildIDCache = ""
	own.search = nil
	own.debuginfod = false
	return &own
}

// collectOne collects one of several recordings, and names it in all that is said about it.
func (a *app) collectOne(path string, flags *sampleFlags) (*export.Profile, error) {
	a.subject = path
	if path == "-" {
		a.subject = stdinName
	}
	defer func() { a.subject = "" }()

	var profile *export.Profile
	err := a.withSession(path, flags, func(s *session.Session, opts *export.Options) (err error) {
		profile, err = a.collect(s, opts)
		return err
	})
	if _, wrongUsage := errors.AsType[usageError](err); wrongUsage {
		err = fmt.Errorf("%s: %w", a.subject, err)
	}
	return profile, err
}

// whyOnlyOne returns the error for several recordings in a format that does not add them up.
func whyOnlyOne(formatName string, format exportFormat) error {
	reason := "it is a timeline, on the clock of one machine; perfdump merge joins recordings of one boot"
	switch {
	case format.branches:
		reason = "it counts the addresses of one build; perfdump merge joins recordings of one boot"
	case formatName == "parquet":
		reason = "it has a row for each sample; export each, and query the files as one table"
	}
	return usageError{error: fmt.Errorf("%s takes one recording, since %s", formatName, reason)}
}

// collectSum adds up several recordings. Its errors are those of collectEach.
func (a *app) collectSum(paths []string, flags *sampleFlags) (sum *export.Profile, damage, err error) {
	// Adding up now and then bounds memory. Doing so after every recording would copy the sum too often.
	const maxProfilesHeld = 32

	var profiles []*export.Profile
	damage, err = a.collectEach(paths, flags, func(p *export.Profile) {
		profiles = append(profiles, p)
		if len(profiles) == maxProfilesHeld {
			profiles = []*export.Profile{export.Merge(profiles...)}
		}
	})
	if err != nil {
		return nil, damage, err
	}
	return export.Merge(profiles...), damage, nil
}

// profile returns the samples of the job, added up.
func (j *exportJob) profile() (*export.Profile, error) {
	if j.sum != nil {
		return j.sum, nil
	}
	return j.app.collect(j.session, j.opts)
}
