"""`dbpedia_corrector`: link entities to DBpedia, and correct them where its evidence is strong."""
