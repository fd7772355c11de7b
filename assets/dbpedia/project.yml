title: "DBpedia's dumps"
description: >-
  The downloads of the `dbpedia` workflow. They are a project of their own so that fetching them
  fetches nothing else. The data is DBpedia's, under CC BY-SA 3.0.

vars:
  # The workflow sets these from its own `dbpedia` variables.
  mirror: null
  release: null
  ontology: null

assets:
  - dest: "downloads/ontology.ttl"
    url: "${vars.ontology}"
  - dest: "downloads/labels.ttl.bz2"
    url: "${vars.mirror}/generic/labels/${vars.release}/labels_lang=en.ttl.bz2"
  - dest: "downloads/instance-types.ttl.bz2"
    url: "${vars.mirror}/mappings/instance-types/${vars.release}/instance-types_lang=en_specific.ttl.bz2"
  - dest: "downloads/redirects.ttl.bz2"
    url: "${vars.mirror}/generic/redirects/${vars.release}/redirects_lang=en.ttl.bz2"
  - dest: "downloads/disambiguations.ttl.bz2"
    url: "${vars.mirror}/generic/disambiguations/${vars.release}/disambiguations_lang=en.ttl.bz2"
