# GoEmotions (Demszky et al., ACL 2020), from the three raw files and the list of names, in a folder `goemotions`.
name: goemotions
datasets: [goemotions]
methods: [br-logistic]
metrics: [macro_f1, micro_f1, average_precision]
decide_for: macro_f1
dataset_definitions:
  goemotions:
    path: goemotions/train.tsv
    validation_path: goemotions/dev.tsv
    test_path: goemotions/test.tsv
    header: [comment, emotions, id]
    text: [comment]
    id_column: id
    labels: {column: emotions, separator: ","}
    label_names: goemotions/labels.txt
    duplicates: keep  # as the published figures do
