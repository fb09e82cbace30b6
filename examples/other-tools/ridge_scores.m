function ridge_scores(exported, output)
% Score every fold of one exported data set by ridge regression, in Octave or MATLAB.
%
%   ncem export mine.yaml --output exported --format mat
%   octave-cli --path examples/other-tools --eval "ridge_scores('exported/emotions', 'theirs/emotions')"
%
% To use a method of your own, replace fit_and_score.

% The columns of splits.csv are row, repeat, fold, inner_fold and part.
pattern = '^(\d+),(\d+),(\d+),(\d+),(\w+)';
cells = regexp(fileread(fullfile(exported, 'splits.csv')), pattern, 'tokens', 'lineanchors');
cells = vertcat(cells{:});
splits = str2double(cells(:, 1:4));
part = cells(:, 5);
% Octave cuts short the label_names of a .mat file if they have accents, so the names are taken from here.
label_names = regexp(fileread(fullfile(exported, 'labels.txt')), '[^\r\n]+', 'match');

for place = unique(splits(:, 2:3), 'rows')'
    repeat = sprintf('repeat-%d', place(1));
    fold = sprintf('fold-%d', place(2));
    folder = fullfile(exported, repeat, fold);
    training = load(fullfile(folder, 'train.mat'));
    testing = load(fullfile(folder, 'test.mat'));
    scores = [testing.row, fit_and_score(training.X, training.Y, testing.X)];

    % Thresholds are tuned on the validation rows, so these are scored by a model that has not seen them.
    pool = training;
    if exist(fullfile(folder, 'validation.mat'), 'file')
        pool = load(fullfile(folder, 'validation.mat'));
    end
    of_fold = splits(:, 2) == place(1) & splits(:, 3) == place(2);
    for inner = unique(splits(of_fold, 4))'
        of_inner = of_fold & splits(:, 4) == inner;
        fitted = ismember(training.row, splits(of_inner & strcmp(part, 'train'), 1));
        held = ismember(pool.row, splits(of_inner & strcmp(part, 'validation'), 1));
        found = fit_and_score(training.X(fitted, :), training.Y(fitted, :), pool.X(held, :));
        scores = [scores; pool.row(held), found];
    end

    [~, ~] = mkdir(fullfile(output, repeat));
    write_scores(fullfile(output, repeat, [fold '.csv']), label_names, scores);
end
end

function scores = fit_and_score(X, Y, new_X)
% Ridge regression with a penalty of 1, and an intercept that is not penalised.
X = [ones(size(X, 1), 1), X];
penalty = speye(size(X, 2));
penalty(1, 1) = 0;
weights = (X' * X + penalty) \ (X' * Y);
scores = full([ones(size(new_X, 1), 1), new_X] * weights);
end

function write_scores(path, label_names, scores)
% csvwrite has no header, and in MATLAB it keeps only five digits.
file = fopen(path, 'w', 'native', 'UTF-8');
names = strrep(label_names, '"', '""');
fprintf(file, 'row%s\n', sprintf(',"%s"', names{:}));
fprintf(file, ['%d', repmat(',%.17g', 1, numel(names)), '\n'], scores');
fclose(file);
end
