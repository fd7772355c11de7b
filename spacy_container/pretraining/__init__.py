"""WCL: tune an encoder on unlabelled sentences and their back-translations."""
