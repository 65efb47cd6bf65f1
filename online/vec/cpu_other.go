//go:build !amd64

package vec

// Without AVX2 the kernels below are never called.
const hasAVX2 = false

func dotAVX2(_, _ []float64) float64                              { panic("no AVX2") }
func multiplyAVX2(_, _ []float64, _ int, _ []float64)             { panic("no AVX2") }
func addScaledAVX2([]float64, float64, []float64)                 { panic("no AVX2") }
func addOuterAVX2([]float64, float64, []float64)                  { panic("no AVX2") }
func sumRowsAVX2([]float64, float64, [][]float64, int, []float64) { panic("no AVX2") }
