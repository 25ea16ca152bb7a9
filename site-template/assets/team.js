// Opens the index of internal experiments.

Bundle.reveal().catch(View.fail);
