pinfeed_library(loader
  SOURCES arena.cpp batch.cpp check.cpp collate.cpp cores.cpp job.cpp loader.cpp mixed_labels.cpp order.cpp pipeline.cpp
          reader.cpp recipe.cpp repairer.cpp submitter.cpp worker.cpp worker_pool.cpp
  PUBLIC pinfeed_augment pinfeed_circular_buffer pinfeed_sources
  PRIVATE Boost::headers Threads::Threads)
