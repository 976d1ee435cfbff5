from gui.tabs.results.caliskan_page import CaliskanPage


def test_one_click_puts_all_ten_beside_the_published_values(window, user, data):
    user.add_encoder(window, data / "vectors/glove840b_subset.txt")
    tab = window.results_tab
    window.tabs.setCurrentWidget(tab)
    tab.views.setCurrentIndex(2)
    page = tab.findChild(CaliskanPage)
    user.click(page.run_button)
    user.wait(window)
    table = page.table.model()
    ours, theirs = ([table.index(row, at).data().strip() for row in range(10)] for at in (1, 3))
    assert page.isVisible()
    assert ours == theirs
    assert ours[:2] == ["1.50", "1.53"]
