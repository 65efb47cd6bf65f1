package store

// releaseEvery is how many bytes are committed between two releases of the map.
const releaseEvery = 4 << 20

// releaseMap now and then takes the file's pages out of the process. A commit reads
// the pages that it replaces, so in time the whole file would count as its memory.
// They stay in the kernel's cache. Only a commit moves the map, so it is still there.
func (s *Store) releaseMap(c Commit) {
	for key, data := range c.Pages {
		s.written += len(key) + len(data)
	}
	if s.written < releaseEvery {
		return
	}
	s.written = 0
	if tx, err := s.db.Begin(false); err == nil {
		release(s.db.Info().Data, tx.Size())
		_ = tx.Rollback() // which only ends a read
	}
}
