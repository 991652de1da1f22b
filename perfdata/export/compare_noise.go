package export

import "math"

// falseAlarmRate is the accepted chance that sampling alone makes any row of a comparison significant.
const falseAlarmRate = 0.01

// A weight is the sum of the periods of some samples, and the sum of their squares.
type weight struct{ period, squares float64 }

func (w weight) plus(e *entry) weight {
	return weight{period: w.period + float64(e.period), squares: w.squares + e.squares}
}

// A portion is the samples of a row, and all samples of its profile.
type portion struct{ part, whole weight }

func (p portion) share() float64 { return p.part.period / p.whole.period }

// effectiveSamples returns how many samples of equal period would be as precise as those
// of the profile. This is Kish's effective sample size.
func (p portion) effectiveSamples() float64 {
	return p.whole.period * p.whole.period / p.whole.squares
}

// excessVariance returns how many times the variance of the share exceeds what effectiveSamples
// implies. It is above 1 for a row whose samples have longer periods than the others.
func (p portion) excessVariance() float64 {
	share := p.share()
	if share <= 0 || share >= 1 {
		return 1
	}

	rest := 1 - share
	observed := rest*rest*p.part.squares + share*share*(p.whole.squares-p.part.squares)
	return observed / (share * rest * p.whole.squares)
}

// exceedsNoise reports whether two shares differ by more than sampling explains, in a comparison of several rows.
//
// Each share is turned into a count of samples of equal period that is no more precise than the share is.
// The counts inside and outside the row make a table of two by two, which gets a G-test. Since every row
// has its chance of a false alarm, each is allowed only its part of falseAlarmRate (Bonferroni).
func exceedsNoise(a, b portion, rows int) bool {
	excess := max(1, a.excessVariance(), b.excessVariance())
	samplesA := a.effectiveSamples() / excess
	samplesB := b.effectiveSamples() / excess
	inA := a.share() * samplesA
	inB := b.share() * samplesB

	// Yates's correction moves the counts half a sample towards no change, which keeps rare rows from alarming.
	const halfSample = 0.5
	pooledShare := (inA + inB) / (samplesA + samplesB)
	surplus := inA - pooledShare*samplesA
	if math.Abs(surplus) <= halfSample {
		return false
	}
	inA -= math.Copysign(halfSample, surplus)
	inB += math.Copysign(halfSample, surplus)

	// Without a change, g has the chi-squared distribution of one degree of freedom.
	g := deviance(inA, samplesA, pooledShare) + deviance(inB, samplesB, pooledShare)
	chance := math.Erfc(math.Sqrt(max(g, 0) / 2))
	return chance < falseAlarmRate/float64(rows)
}

// deviance says how badly a share explains that some of all samples are inside a row.
func deviance(inside, all, share float64) float64 {
	outside := all - inside
	return 2 * (inside*math.Log(inside/(all*share)) + outside*math.Log(outside/(all*(1-share))))
}
