//go:build !amd64

package avx2

// These are never called, since Present is not set.

func Dot(_, _ []float64) float64                             { panic("no AVX2") }
func Multiply(_, _ []float64, _ int, _ []float64)            { panic("no AVX2") }
func AddScaled([]float64, float64, []float64)                { panic("no AVX2") }
func AddOuter([]float64, float64, []float64)                 { panic("no AVX2") }
func SumRows([]float64, float64, []*float64, int, []float64) { panic("no AVX2") }
func Standardise(_, _, _, _ []float64, _ float64) int        { panic("no AVX2") }
func ScanNumbers([]float64, string, byte, byte) (_, _ int)   { panic("no AVX2") }
func SumAbove(*[4]uint64, *[4]float64, []float64, []uint64)  { panic("no AVX2") }
func ScanPairs([]float64, []int32, string) (_, _ int)        { panic("no AVX2") }
func Highest([]float64, int) (_, _ int32)                    { panic("no AVX2") }
func Locate(_ []int32, _, _ *uint64, _ int, _ *[2]uint64)    { panic("no AVX2") }
func Probe(_, _, _ []int32, _, _ *uint64) int                { panic("no AVX2") }
func Fade(_ []float32, _, _ float32)                         { panic("no AVX2") }
func Above([]float64, float64) uint64                        { panic("no AVX2") }
func Classify(*[5]uint64, *[64]byte, *[5][16]byte)           { panic("no AVX2") }
