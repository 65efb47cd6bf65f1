package online

// These numbers were chosen on generated streams of many kinds, such as those
// of bench/accuracy. Changing one changes what a given stream teaches.

// Scaling.
const (
	wildBeyond   = 10.0 // spreads from the centre at which a value is wild
	rareShare    = 0.1  // a rarer indicator is scaled as if it were this common
	trustedAfter = 8    // values after which a column's spread may judge the next
	settledAfter = 32   // values after which a new scale leaves answers alone,
	maxRescale   = 2.0  // unless the spread changed by this factor
	faultySize   = 0.3  // spreads that a wild value counts as in training, where it misleads
	strayRun     = 3    // a wild value counts toward a spread only as one of so many in a row
	movedRun     = 12   // wild values in a row, after the hold, that show that a column moved,
	movedLabels  = 3    // if the label changed this often among them
	eagerSteps   = 256  // points that are all sampled, for a new column
	eagerToFill  = 32   // the same where no learner scales; its gaps are longer in proportion
	maxSampleGap = 128  // the mean gap between samples in the long run
	absurdRatio  = 1e6  // between a slot's value and its scale
	sharedUnit   = 32.0 // how far below the other slots' unit a new slot may still share it
	slotLeeway   = 2.0  // how far a slot's value may exceed its scale
)

// The default SVM's steps.
const (
	adaptiveRate  = 0.2   // ω, the weight of a point against the prior
	maxResidual   = 1.75  // where the loss turns from squared to linear
	blockColumns  = 128   // the columns whose correlations are followed
	batchLeverage = 0.05  // a batch ends before it has this much leverage,
	maxBatch      = 128   // or at this many points
	surprise      = 6.0   // how many times that much it may come to by chance
	wideColumns   = 256.0 // each column past this many
	wideLeverage  = 0.004 // lets a batch have this much more leverage
	driftKeep     = 0.5   // the share of the weights that outlives a drift
)

// Its prior for the columns.
const (
	lonePrior     = 0.07   // the first prior of a lone plane,
	loneDoubt     = 16.0   // the batches for each column until it half believes the evidence,
	lonePatience  = 256.0  // and the most in all
	classPrior    = 2.0    // the prior and the batches for each of many planes,
	classDoubt    = 1.0    // whose answers depend on the weights' size as well as their direction
	evidenceScale = 0.7    // overfitted weights overstate the evidence
	hyperPrior    = 1.9    // where the prior settles without evidence, relative to the first
	minPrior      = 0.004  // the least prior,
	maxPrior      = 1000.0 // and the greatest
	firstReview   = 8      // the fewest batches between reviews
	noiseMemory   = 100    // batches
)

// Its slots.
const (
	slotPrior    = 0.6 // the variance of a new slot's weight
	slotCaution  = 1.5 // how fast a slot's steps shorten, relative to what Σ's diagonal says
	slotReliance = 0.5 // the gain in a slot's 1/Σ from which its scale stays as it is
)

// Its forgetting.
const (
	reviewFade      = 0.3  // the most share by which a review of the prior widens Σ
	gainRate        = 0.2  // how far a batch's agreement moves the gain,
	gainStep        = 0.08 // and the most that it does
	chanceAgreement = 0.02 // the agreement that is put down to chance
	maxGain         = 2.0  // the gain at which it goes into Σ
	traceRate       = 0.25 // how fast the trace fades, relative to leverage
	grownAfter      = 500  // points after which a new class starts a whole margin behind
)

// The tracker of the preset tracking.
const (
	trackRate   = 0.01 // how far a correlation moves its rate
	trackChance = 0.04 // the correlation that is put down to chance
	trackFloor  = 0.2  // a rate up to this is put down to chance
	trackFade   = 0.02 // how fast its offset fades
)

// The kernel learner.
const (
	kernelBlock  = 160  // the features whose correlations are followed
	kernelPrior  = 0.1  // the first prior
	kernelHeight = 8.0  // of a centre's feature, so that the centres outweigh the linear part
	kernelWait   = 8    // points before the first centre
	kernelMargin = 0.9  // a point within this margin may become a centre
	neighbour    = 3    // a new centre's width is the distance to the centre after this many nearer ones,
	widthFactor  = 0.56 // times this
	novelty      = 0.16 // the least distance between centres, in widths
	farAway      = 0.4  // the likeness to every centre below which a point may replace one
	replaceEvery = 64   // the fewest points between replacements
	centreSlots  = 32   // the most slots that a centre keeps
	maxWidth     = 1e6  // the widest centre, and the inverse of the narrowest
)
