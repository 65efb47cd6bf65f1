package online

// Scaling.
const (
	wildBeyond   = 10.0     // spreads from the centre at which a value is wild
	rareShare    = 1.0 / 16 // a rarer indicator is scaled as if it were this common
	trustedAfter = 8        // values after which a column's spread may judge the next
	settledAfter = 32       // values after which a new scale leaves answers alone
	maxRescale   = 2.0      // unless the spread changed by this factor
	movedRun     = 12       // wild values in a row that show that a column moved,
	movedLabels  = 3        // if the label changed this often among them
	eagerSteps   = 256      // points that are all sampled, for a new column
	maxSampleGap = 128      // the mean gap between samples in the long run
	slotLeeway   = 2.0      // how far a slot's value may exceed its scale
)

// The default SVM.
const (
	adaptiveRate   = 0.3 // the variance of a column's weight before any point
	biasPrior      = 2.0
	slotPrior      = 0.3
	blockColumns   = 64
	batchLeverage  = 0.05
	maxBatch       = 64
	gainRate       = 0.3
	traceRate      = 1.0
	minGain        = 0.25
	maxGain        = 2.0
	trackRate      = 0.005
	trackFloor     = 0.1
	trackMemory    = 0.3
	maxTrack       = 1.0
	trackLeak      = 0.02
	maxResidual    = 2.0
	driftKeep      = 0.5
	maxInformation = 1e9
	diagPower      = 1.0
)

// The kernel learner.
const (
	kernelBlock  = 160
	kernelRate   = 0.3
	kernelHeight = 2.0
	kernelWait   = 8
	neighbour    = 6.0
	kernelMargin = 0.5
	widthFactor  = 0.7
	novelty      = 0.3
	farAway      = 0.5
	replaceEvery = 50
	maxWidth     = 1e6
	centreSlots  = 32
)
