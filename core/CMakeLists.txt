pinfeed_library(core
  SOURCES cache.cpp cache_entry.cpp file.cpp local_ranks.cpp progress.cpp random.cpp types.cpp
          unicode.cpp warnings.cpp
  PRIVATE Threads::Threads ZLIB::ZLIB pinfeed::utf8proc)
