package checkout;

import java.io.IOException;
import javax.servlet.http.HttpServlet;
import javax.servlet.http.HttpServletRequest;
import javax.servlet.http.HttpServletResponse;

final class CheckoutServlet extends HttpServlet {
    private static final long serialVersionUID = 1;

    private final transient Cart cart = new Cart();

    @Override
    protected void doGet(HttpServletRequest request, HttpServletResponse response) throws IOException {
        long total = cart.total(request.getParameter("currency"));
        response.getWriter().println(total);
    }
}
