package counts

import (
	"errors"
	"fmt"
	"maps"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/perfdata/internal/input"
	"github.com/goperfdata/go-perfdata/records"
)

// The tags of a STAT_CONFIG record that matter here.
const (
	tagInterval = 1
	tagScale    = 2
)

// errStopped says that the caller has left its loop.
var errStopped = errors.New("stopped")

// A counter is one event on one CPU and thread.
type counter struct {
	event int
	place
}

// A reading is the state of a counter, or the difference of two states.
type reading struct{ value, enabled, running uint64 }

func (r reading) since(earlier reading) reading {
	return reading{
		value:   r.value - earlier.value,
		enabled: r.enabled - earlier.enabled,
		running: r.running - earlier.running,
	}
}

// A collector turns the records of a recording into counts.
//
// perf reads all counters in a round: once at the end, or after each interval. It writes a STAT record
// for each, and then a STAT_ROUND. Readings count from the start, so a total is the last reading,
// and an interval is the difference between two rounds.
type collector struct {
	reader *perfdata.Reader
	by     By
	yield  func(Count) bool

	table        *eventTable
	threads      []thread
	isStat       bool // a record of perf stat was seen
	hasIntervals bool
	scaled       bool // multiplexing is made up for

	open      map[counter]reading // the readings of the round that has not ended
	openTools map[place][]reading // more of them, whose events are known once it has
	latest    map[counter]reading // the last readings of the rounds that have ended
	hadRound  bool

	decoder records.Decoder
	lastPos header.Position
	damage  error // about the first record that could not be used
}

// A thread is an entry of the THREAD_MAP record.
type thread struct {
	tid  int32
	comm string
}

func newCollector(r *perfdata.Reader, by By, yield func(Count) bool) *collector {
	return &collector{
		reader:    r,
		by:        by,
		yield:     yield,
		table:     newEventTable(r.Meta()),
		scaled:    true,
		open:      map[counter]reading{},
		openTools: map[place][]reading{},
		latest:    map[counter]reading{},
	}
}

func (c *collector) run() error {
	for c.reader.Next() {
		if err := c.handle(c.reader.Record()); err != nil {
			return errors.Join(err, c.damage)
		}
	}
	return c.finish()
}

// handle takes in a record. Its error ends the reading, which a damaged record does not.
func (c *collector) handle(rec *records.Record) error {
	c.lastPos = rec.Pos
	switch rec.Type() {
	case records.TypeStat, records.TypeStatRound, records.TypeStatConfig:
		c.isStat = true
	case records.TypeEventUpdate, records.TypeThreadMap:
	default:
		return nil
	}

	body, err := c.decoder.Decode(rec)
	if err != nil {
		c.noteDamage(err)
		return nil
	}

	switch body := body.(type) {
	case *records.EventUpdate:
		c.noteDamage(c.table.update(body, rec.Pos))
	case *records.ThreadMap:
		c.setThreads(body)
	case *records.StatConfig:
		c.configure(body)
	case *records.Stat:
		c.noteDamage(c.addReading(body, rec.Pos))
	case *records.StatRound:
		return c.endRound(body.Time)
	}
	return nil
}

func (c *collector) noteDamage(err error) {
	if c.damage == nil {
		c.damage = err
	}
}

func (c *collector) setThreads(threads *records.ThreadMap) {
	if c.threads != nil {
		return // perf too keeps the first
	}
	for _, entry := range threads.Entries {
		c.threads = append(c.threads, thread{tid: int32(entry.PID), comm: string(entry.Comm)})
	}
}

func (c *collector) configure(config *records.StatConfig) {
	for _, entry := range config.Entries {
		switch entry.Tag {
		case tagInterval:
			c.hasIntervals = entry.Val != 0
		case tagScale:
			c.scaled = entry.Val != 0
		}
	}
}

func (c *collector) addReading(stat *records.Stat, pos header.Position) error {
	where := place{cpu: stat.CPU, thread: stat.Thread}
	state := reading{value: stat.Val, enabled: stat.Enabled, running: stat.Running}

	index, known := c.table.find(stat.ID)
	switch {
	case c.table.isToolID(stat.ID):
		c.openTools[where] = append(c.openTools[where], state)
	case known:
		c.store(index, where, state)
	default:
		return input.Damage(pos, "STAT.id", header.ErrCorrupt, fmt.Sprintf("no event has the id %d", stat.ID))
	}

	if c.by&ByThread != 0 && !c.hasThread(stat.Thread) {
		detail := fmt.Sprintf("the THREAD_MAP has no entry %d", stat.Thread)
		return input.Damage(pos, "STAT.thread", header.ErrCorrupt, detail)
	}
	return nil
}

func (c *collector) store(index int, where place, state reading) {
	c.table.events[index].wasRead = true
	c.open[counter{event: index, place: where}] = state
}

// storeTools gives the readings without an id to their events, at the end of a round.
func (c *collector) storeTools() {
	for where, readings := range c.openTools {
		events := c.table.toolsRead(len(readings))
		if events == nil {
			const detail = "the round has readings without an id, whose events cannot be told"
			c.noteDamage(input.Damage(c.lastPos, "STAT.id", header.ErrCorrupt, detail))
		}
		for i, index := range events {
			c.store(index, where, readings[i])
		}
	}
	c.openTools = map[place][]reading{}
}

func (c *collector) hasThread(index int32) bool { return index >= 0 && int(index) < len(c.threads) }

func (c *collector) endRound(time uint64) error {
	c.storeTools()
	round := c.open
	c.open = map[counter]reading{}
	c.hadRound = true

	if c.by&ByInterval == 0 {
		maps.Copy(c.latest, round)
		return nil
	}
	if !c.hasIntervals {
		return c.notRecorded(" by interval; record with perf stat record -I MILLISECONDS")
	}

	for key, now := range round {
		round[key] = now.since(c.latest[key])
		c.latest[key] = now
	}
	return c.emit(round, time)
}

// finish yields the totals, and returns all that was wrong with the recording.
func (c *collector) finish() error {
	readErr := c.reader.Err()
	if readErr == nil && !c.isStat {
		return errors.Join(c.notRecorded("; perf stat record -e EVENTS COMMAND records them"), c.damage)
	}

	// A pipe that is cut between two records seems whole. Readings after the last
	// interval are no sign of that: perf writes them, and never shows them.
	unfinished := !c.hadRound || (len(c.open) > 0 && !c.hasIntervals)
	if readErr == nil && unfinished {
		readErr = input.Damage(c.lastPos, "", header.ErrTruncated, "the counts end without a STAT_ROUND record")
	}
	if readErr != nil {
		maps.Copy(c.latest, c.open)
	}

	var emitErr error
	if c.by&ByInterval == 0 {
		emitErr = c.emit(c.latest, 0)
	}
	return errors.Join(emitErr, c.damage, readErr)
}

// notRecorded returns an [ErrNotRecorded] whose message goes on with advice.
func (c *collector) notRecorded(advice string) error {
	err := fmt.Errorf("%w%s", ErrNotRecorded, advice)
	if name := c.reader.Options().Name; name != "" {
		return fmt.Errorf("%s: %w", name, err)
	}
	return err
}
