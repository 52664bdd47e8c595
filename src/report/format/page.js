// Filters the table that follows each form. The page is whole without it.
for (const form of document.querySelectorAll('.filter')) {
    const rows = [...form.nextElementSibling.tBodies[0].rows];
    const apply = () => {
        const verdicts = [...form.querySelectorAll(':checked[type]')].map(box => box.value);
        const level = form.querySelector('select')?.value;
        const search = form.querySelector('[type=search]').value.trim();
        const words = search.toLowerCase().split(/\s+/);
        for (const row of rows) {
            const text = [...row.cells].map(cell => cell.textContent).join(' ').toLowerCase();
            row.hidden = !verdicts.includes(row.querySelector('.badge').classList[1]) ||
                (level && row.cells[1].textContent !== level) ||
                !words.every(word => text.includes(word));
        }
        // This line is printed, so that a filtered table cannot pass for the whole.
        const shown = rows.filter(row => !row.hidden).length;
        form.querySelector('output').value = shown === rows.length ? '' :
            [`Filtered: ${shown} of ${rows.length} shown`, level, search].filter(Boolean).join(', ');
    };
    form.addEventListener('input', apply);
    form.addEventListener('submit', event => event.preventDefault());
    addEventListener('pageshow', apply);
    // A link to a row that is hidden clears the filter.
    addEventListener('hashchange', () => {
        const row = rows.find(each => `#${each.id}` === location.hash);
        if (row?.hidden) {
            form.reset();
            apply();
            row.scrollIntoView();
        }
    });
}
// A link to a folded finding unfolds it.
const unfoldTarget = () => document.querySelector('details:target')?.setAttribute('open', '');
addEventListener('hashchange', unfoldTarget);
addEventListener('load', unfoldTarget);
document.getElementById('unfold')?.addEventListener('click', () =>
    document.querySelectorAll('.card').forEach(card => card.open = true));
